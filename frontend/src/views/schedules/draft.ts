/** What the form holds, and how that becomes a command's parameters. */
import type { CreateScheduleParams, ScheduleInfo } from "@/protocol/generated";
import { json } from "@/text/format";

type Delivery = NonNullable<ScheduleInfo["delivery"]>;
type Place = Pick<CreateScheduleParams, "workspace" | "workspace_name" | "session_id">;

export const DELIVERED: Record<Delivery["when"], string> = {
  always: "Every result",
  changed: "Changes and failures",
  failure: "Only failures",
};

const TIMINGS = ["cron", "every_s", "at", "webhook"] as const;

const BLANK = {
  name: "",
  timing: "cron" as (typeof TIMINGS)[number],
  cron: "0 8 * * *",
  timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  every_s: "3600",
  at: "",
  secret: "",
  work: "content" as "content" | "tool",
  content: "",
  agent: "",
  model: "",
  tool: "",
  arguments: "{}",
  body_argument: "",
  body_as: "text" as ScheduleInfo["body_as"],
  repair: false,
  place: {} as Place,
  mode: null as ScheduleInfo["mode"],
  max_cost_usd: "",
  max_time_s: "",
  allow_hosts: "",
  deliver_to: "",
  deliver_when: "always" as Delivery["when"],
  files: "",
};

export type Draft = typeof BLANK;

export const targetOf = ({ url, channel, chat }: Delivery): string => url ?? `${channel}:${chat}`;

const FROM_ADDRESS = ["name", "cron", "timezone", "every_s", "at", "content", "agent", "tool", "arguments"];

/** A link may fill in the work and its time. Where results go, and what a run may reach, it may not. */
export function draftFromAddress(search: string): Draft {
  const query = new URLSearchParams(search);
  const place = ["session_id", "workspace_name"].find((name) => query.get(name));
  return {
    ...BLANK,
    ...Object.fromEntries([...query].filter(([name]) => FROM_ADDRESS.includes(name))),
    timing: TIMINGS.find((name) => query.has(name)) ?? "cron",
    work: query.has("tool") ? "tool" : "content",
    repair: query.get("repair") === "true",
    place: place ? { [place]: query.get(place) } : {},
  };
}

export function draftOf(schedule: ScheduleInfo): Draft {
  const { workspace, workspace_name, session_id, budget, delivery } = schedule;
  return {
    name: schedule.name,
    timing: TIMINGS.find((name) => schedule[name]) ?? "cron",
    cron: schedule.cron ?? BLANK.cron,
    timezone: schedule.cron || schedule.at ? schedule.timezone : BLANK.timezone,
    every_s: String(schedule.every_s ?? BLANK.every_s),
    at: schedule.at?.slice(0, 16) ?? "",
    secret: "",
    work: schedule.tool ? "tool" : "content",
    content: schedule.content ?? "",
    agent: schedule.agent ?? "",
    model: schedule.model ?? "",
    tool: schedule.tool ?? "",
    arguments: json(schedule.arguments),
    body_argument: schedule.body_argument ?? "",
    body_as: schedule.body_as,
    repair: schedule.repair,
    place: Object.fromEntries(
      Object.entries({ workspace, workspace_name, session_id }).filter(([, set]) => set),
    ),
    mode: schedule.mode,
    max_cost_usd: String(budget?.max_cost_usd ?? ""),
    max_time_s: String(budget?.max_time_s ?? ""),
    allow_hosts: schedule.allow_hosts.join(", "),
    deliver_to: delivery ? targetOf(delivery) : "",
    deliver_when: delivery?.when ?? "always",
    files: delivery?.files.join(", ") ?? "",
  };
}

/** Throws if the arguments are not JSON. */
export function paramsOf(draft: Draft, before?: ScheduleInfo): CreateScheduleParams {
  const { timing, place } = draft;
  const [isTool, webhook] = [draft.work === "tool", timing === "webhook"];
  const limits = { max_cost_usd: optional(draft.max_cost_usd), max_time_s: optional(draft.max_time_s) };
  return {
    name: draft.name.trim(),
    cron: timing === "cron" ? draft.cron : null,
    every_s: timing === "every_s" ? Number(draft.every_s) : null,
    at: timing === "at" ? draft.at : null,
    webhook,
    timezone: draft.timezone.trim(),
    secret: (webhook && draft.secret.trim()) || null,
    content: isTool ? null : draft.content,
    agent: (!isTool && draft.agent.trim()) || null,
    model: draft.model.trim() || null,
    tool: isTool ? draft.tool.trim() : null,
    arguments: isTool ? parsed(draft.arguments) : {},
    body_argument: (isTool && webhook && draft.body_argument.trim()) || null,
    body_as: draft.body_as,
    repair: isTool && draft.repair,
    workspace: place.workspace ?? null,
    workspace_name: place.workspace_name ?? null,
    session_id: place.session_id ?? null,
    mode: draft.mode,
    budget: { ...before?.budget, ...limits },
    allow_hosts: listed(draft.allow_hosts),
    delivery: deliveryOf(draft),
  };
}

/** Only what was edited, so that a save undoes nobody else's change and stores no mask. */
export function changesOf(draft: Draft, before: ScheduleInfo): Partial<CreateScheduleParams> {
  const [now, was] = [paramsOf(draft, before), paramsOf(draftOf(before), before)];
  const differs = (name: keyof CreateScheduleParams) => json(now[name]) !== json(was[name]);
  const names = (Object.keys(now) as (keyof CreateScheduleParams)[]).filter(differs);
  if (now.at && differs("timezone")) names.push("at");
  return Object.fromEntries(names.map((name) => [name, now[name]]));
}

function deliveryOf({ deliver_to, deliver_when: when, files }: Draft): CreateScheduleParams["delivery"] {
  const to = deliver_to.trim();
  if (!to) return null;
  const [channel, ...chat] = to.split(":");
  const target = /^https?:/i.test(to) ? { url: to } : { channel, chat: chat.join(":") || null };
  return { ...target, when, files: listed(files) };
}

function parsed(text: string): Record<string, unknown> {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new Error(`The arguments are not JSON. ${(error as Error).message}`);
  }
}

const optional = (text: string): number | null => (text.trim() ? Number(text) : null);

const listed = (text: string): string[] => text.split(",").flatMap((each) => each.trim() || []);
