export const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export function ago(at: string, now: number): string {
  const ms = now - Date.parse(at);
  if (ms < MINUTE_MS) return "just now";
  if (ms < HOUR_MS) return `${Math.floor(ms / MINUTE_MS)} min ago`;
  if (ms < DAY_MS) return `${Math.floor(ms / HOUR_MS)} h ago`;
  if (ms < 7 * DAY_MS) return `${count(Math.floor(ms / DAY_MS), "day")} ago`;
  return new Date(at).toLocaleDateString("en", { dateStyle: "medium" });
}

/** The heading under which a list by date puts this time. */
export function period(at: string, now: number): string {
  const dayOf = (time: string | number) => new Date(time).setHours(0, 0, 0, 0);
  const days = Math.round((dayOf(now) - dayOf(at)) / DAY_MS);
  if (days <= 7) return days <= 0 ? "Today" : days === 1 ? "Yesterday" : "Previous 7 days";
  return new Date(at).toLocaleDateString("en", { month: "long", year: "numeric" });
}

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const compact = (value: number): string => COMPACT.format(value);

export function count(value: number, noun: string, plural = `${noun}s`): string {
  return `${value.toLocaleString("en")} ${value === 1 ? noun : plural}`;
}

export function dollars(usd: number): string {
  if (usd > 0 && usd < 0.001) return "<$0.001";
  return `$${usd < 0.1 ? usd.toFixed(3).replace(/0$/, "") : usd.toFixed(2)}`;
}

/** A cost is null when the model's price is not known. */
export const cost = (usd: number | null): string => (usd === null ? "Not priced" : dollars(usd));

export function size(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 999_950 ? `${(bytes / 1000).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** Turn `held_out_cases` into "Held out cases". */
export function words(identifier: string): string {
  return identifier.replaceAll(/[_.]/g, " ").replace(/^./, (first) => first.toUpperCase());
}

export const shortDigest = (digest: string): string => digest.slice(0, 8);

export const json = (value: unknown): string => JSON.stringify(value, null, 2) ?? "";

/** Tokens, and their cost if the model's price is known. */
export function spent(usage: {
  input_tokens: number;
  output_tokens: number;
  cost_usd: number | null;
}): string {
  const tokens = `${compact(usage.input_tokens + usage.output_tokens)} tokens`;
  return usage.cost_usd === null ? tokens : `${tokens} · ${dollars(usage.cost_usd)}`;
}
