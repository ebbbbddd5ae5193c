import { Fragment } from "react";
import { Code, extensionOf } from "@/text/Code";
import { json } from "@/text/format";

const GIST_CHARS = 200;
const IDENTIFYING = ["command", "pattern", "path", "url", "query", "question", "name", "code"];
const IMPORTS = /^((import|from) .*\n+)+/;

/** One line that tells this call from others of the same tool. */
export function gist(values: Record<string, unknown>): string {
  const identifying = IDENTIFYING.map((name) => values[name]).find((value) => typeof value === "string");
  const all = () => Object.entries(values).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  return (identifying?.replace(IMPORTS, "") || all().join(", ")).slice(0, GIST_CHARS);
}

function languageOf(name: string, values: Record<string, unknown>): string | undefined {
  if (typeof values[name] !== "string") return "json";
  if (name === "content") return extensionOf(String(values.path));
  return new Map([
    ["command", "bash"],
    ["source", "python"],
    ["code", "python"],
  ]).get(name);
}

/** A call's arguments, with text shown as it would be read instead of escaped. */
export function Arguments({ values }: { values: Record<string, unknown> }) {
  if (!Object.keys(values).length) return <p className="text-xs text-muted">None</p>;
  return (
    <dl className="grid grid-cols-[fit-content(30%)_minmax(0,1fr)] gap-x-4 gap-y-1">
      {Object.entries(values).map(([name, value]) => (
        <Fragment key={name}>
          <dt className="truncate font-mono text-xs leading-5 text-muted">{name}</dt>
          <dd>
            <Code
              wrap
              text={typeof value === "string" ? value : json(value)}
              language={languageOf(name, values)}
              className="max-h-60"
            />
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}
