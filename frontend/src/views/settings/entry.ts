/** Between an entry of mcp.json and the text of its form. */
export type Entry = Record<string, unknown>;

export interface EntryForm {
  remote: boolean;
  url: string;
  headers: string;
  command: string;
  args: string;
  env: string;
  /** The keys that have no box of their own, as JSON. */
  rest: string;
}

export function formOf({ url, serverUrl, httpUrl, headers, command, args, env, ...rest }: Entry): EntryForm {
  const lines = (pairs: unknown, mark: string) =>
    Object.entries(pairs ?? {})
      .map((pair) => pair.join(mark))
      .join("\n");
  return {
    remote: !command,
    url: String(url ?? serverUrl ?? httpUrl ?? ""),
    headers: lines(headers, ": "),
    command: String(command ?? ""),
    args: Array.isArray(args) ? args.join("\n") : "",
    env: lines(env, "="),
    rest: Object.keys(rest).length ? JSON.stringify(rest, null, 2) : "",
  };
}

/** Throws if a box cannot be read. One that was not touched keeps its saved value, which lines may not hold. */
export function entryOf(form: EntryForm, saved: Entry): Entry {
  const before = formOf(saved);
  const box = (name: "headers" | "args" | "env", read: (lines: string[]) => unknown) => {
    if (form[name] === before[name]) return saved[name] ? { [name]: saved[name] } : {};
    return form[name].trim() ? { [name]: read(form[name].split("\n").filter((line) => line.trim())) } : {};
  };
  const target = form.remote
    ? { url: form.url.trim(), ...box("headers", (lines) => pairsOf(lines, ":", "header as Name: value")) }
    : {
        command: form.command.trim(),
        ...box("args", (lines) => lines),
        ...box("env", (lines) => pairsOf(lines, "=", "variable as NAME=value")),
      };
  return { ...target, ...restOf(form.rest) };
}

function pairsOf(lines: string[], mark: string, shape: string): Record<string, string> {
  const pairs = lines.map((line) => {
    const at = line.indexOf(mark);
    if (at < 1) throw new Error(`Write each ${shape}.`);
    return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
  });
  return Object.fromEntries(pairs);
}

function restOf(text: string): Entry {
  try {
    if (/^\s*(\{|$)/.test(text)) return JSON.parse(text.trim() || "{}");
  } catch {
    // The error below says more than the parser's.
  }
  throw new Error('The other keys must be a JSON object, such as {"agents": ["researcher"]}.');
}
