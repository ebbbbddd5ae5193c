/** Properties of the reducer, over seeded sessions in which anything may arrive in mid-reply. */
import { expect, test } from "vitest";
import type { GatewayEvent } from "@/protocol/generated";
import { completed, type Line, log } from "./events.fixture";
import { EMPTY, reduce, type Transcript } from "./transcript";

const SEEDS = Array.from({ length: 200 }, (_, seed) => seed + 1);

function randomFrom(seed: number): (below: number) => number {
  let state = seed * 7919;
  return (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
}

function session(seed: number): GatewayEvent[] {
  const random = randomFrom(seed);
  const [lines, queue]: [Line[], string[]] = [[], []];
  let task_id = "";
  const id = () => `id${lines.length}`;
  const add = ([type, payload, envelope]: Line) =>
    lines.push([type, payload, { task_id, ...envelope }] as Line);

  function submit() {
    queue.push(id());
    add(["task.submitted", { content: id(), agent: "default" }, { task_id: id() }]);
  }

  function interrupt() {
    const what = random(8);
    if (what === 0) add(["task.steered", { content: id() }]);
    if (what === 1 && lines.length < 60) submit();
    if (what === 2 && queue.length) add(["task.cancelled", {}, { task_id: queue.pop() }]);
    if (what === 3) add(["extension.promoted", { name: id(), version: 1 }]);
  }

  function reply(branch?: string) {
    const message_id = id();
    add(["message.started", { message_id }, { branch }]);
    for (let deltas = random(4); deltas > 0; deltas--) {
      interrupt();
      add(["message.delta", { message_id, part: random(2) ? "text" : "thinking", text: "x" }, { branch }]);
    }
    interrupt();
    const [text, retry_in_s] = [random(3) ? message_id : "", random(2) ? 1 : null];
    if (random(4)) add(completed(message_id, text, branch));
    else add(["message.discarded", { message_id, text, reason: "", retry_in_s }, { branch }]);
  }

  function call() {
    const call_id = id();
    if (random(2)) {
      add(["approval.requested", { approval_id: call_id, kind: "tool" }]);
      interrupt();
      add(["approval.resolved", { approval_id: call_id, decision: "allow_once" }]);
    }
    add(["tool.started", { call_id, name: "shell" }]);
    interrupt();
    add(["tool.completed", { call_id, name: "shell", success: true }]);
  }

  submit();
  while (queue.length) {
    task_id = queue.shift() as string;
    add(["task.started"]);
    for (let steps = 1 + random(5); steps > 0; steps--) [reply, reply, call, () => reply("b")][random(4)]?.();
    add([random(4) ? "task.completed" : "task.cancelled"]);
  }
  return log(...lines);
}

/** As a tab that was open all along gets them: with deltas, and in batches of any size. */
function live(events: GatewayEvent[], seed: number, from = EMPTY): Transcript {
  const random = randomFrom(seed);
  let [state, start] = [from, 0];
  while (start < events.length) {
    const end = start + 1 + random(5);
    [state, start] = [reduce(state, events.slice(start, end)), end];
  }
  return state;
}

const stored = (events: GatewayEvent[]) => events.filter((event) => event.type !== "message.delta");

test("live and replayed events give one transcript", () => {
  for (const seed of SEEDS) {
    const events = session(seed);

    expect(reduce(EMPTY, stored(events)), `seed ${seed}`).toEqual(live(events, seed));
  }
});

test("so does a reload at any moment", () => {
  for (const seed of SEEDS) {
    const events = session(seed);
    const cut = randomFrom(seed + 1)(events.length);

    const reloaded = live(events.slice(cut), seed, reduce(EMPTY, stored(events.slice(0, cut))));

    expect(reloaded, `seed ${seed}`).toEqual(live(events, seed));
  }
});

test("every request and approval ends as one row, and none is left waiting", () => {
  for (const seed of SEEDS) {
    const events = session(seed);
    const asked = events.filter(({ type }) => /^(task\.(submitted|steered)|approval\.requested)$/.test(type));

    const { items, queued, waiting } = live(events, seed);

    const rows = items.filter(({ kind }) => kind === "request" || kind === "approval");
    expect([rows.length, queued, waiting], `seed ${seed}`).toEqual([asked.length, [], []]);
  }
});
