import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { GatewayClient, type Status, type Subscriber } from "./client";

interface Command {
  id: number;
  method: string;
  params: Record<string, unknown>;
  socket: WebSocket;
}

const PATIENT = { timeout: 20_000, interval: 5 };
const QUICK = { firstRetryMs: 2, maxRetryMs: 10, silenceMs: 60_000 };

/** A loopback server that says only what a test tells it to. */
async function listen() {
  const peer = { commands: [] as Command[], handshakes: 0, refusal: 0, endpoint: "", close: () => {} };
  const http = createServer((_, response) => response.writeHead(peer.refusal || 426).end());
  const sockets = new WebSocketServer({
    server: http,
    verifyClient(_, accept) {
      peer.handshakes++;
      accept(!peer.refusal, peer.refusal);
    },
  });
  sockets.on("connection", (socket) => {
    socket.on("message", (data) => peer.commands.push({ ...JSON.parse(String(data)), socket }));
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  peer.endpoint = `http://127.0.0.1:${(http.address() as AddressInfo).port}/ws`;
  peer.close = () => {
    for (const socket of sockets.clients) socket.terminate();
    http.close();
  };
  return peer;
}

let server: Awaited<ReturnType<typeof listen>>;
let client: GatewayClient;

function connect(timing = QUICK) {
  client = new GatewayClient(server.endpoint, timing);
  client.connect("a token");
}

beforeEach(async () => {
  // Node 20 has no WebSocket of its own. A browser's never throws for want of an error listener.
  vi.stubGlobal(
    "WebSocket",
    class extends WebSocket {
      constructor(address: string) {
        super(address);
        this.on("error", () => {});
      }
    },
  );
  server = await listen();
});

afterEach(() => {
  client.close();
  server.close();
});

const next = () => vi.waitUntil(() => server.commands.shift(), PATIENT);
const becomes = (status: Status) => vi.waitUntil(() => client.status === status, PATIENT);

function answer({ socket, id }: Command, result: object, error: object | null = null) {
  socket.send(JSON.stringify({ kind: "response", id, ok: !error, result, error }));
}

function emit({ socket }: Command, ...numbers: number[]) {
  for (const seq_no of numbers) socket.send(JSON.stringify({ kind: "event", session_id: "s", seq_no }));
}

function recorder(): Subscriber & { seen: (number | string)[] } {
  const seen: (number | string)[] = [];
  return { seen, onEvent: (event) => seen.push(event.seq_no), onEnd: (error) => seen.push(error.code) };
}

test("a call whose answer was lost is sent again under the same key", async () => {
  connect();
  const submitted = client.call("task.submit", { session_id: "s", content: "Go." });
  const first = await next();
  first.socket.terminate();

  const second = await next();
  answer(second, { task_id: "t" });

  expect(await submitted).toEqual({ task_id: "t" });
  expect(first.params.idempotency_key).toMatch(/^[0-9a-f]{32}$/);
  expect(second.params).toEqual(first.params);
});

test("a call that a stopping server turned away is sent again once it is back", async () => {
  connect();
  const submitted = client.call("task.submit", { session_id: "s", content: "Go." });
  const first = await next();
  answer(first, {}, { code: "unavailable", message: "Stopping.", details: { stopping: true } });
  first.socket.close();
  answer(await next(), { task_id: "t" });

  expect(await submitted).toEqual({ task_id: "t" });
});

test("an answered call is not sent again, and each call has its own key", async () => {
  connect();
  const refused = client.call("session.create", {});
  const first = await next();
  answer(first, {}, { code: "forbidden", message: "No.", details: {} });
  await expect(refused).rejects.toMatchObject({ code: "forbidden", message: "No." });
  first.socket.terminate();

  const listed = client.call("session.list", {});
  const second = await next();
  answer(second, {});
  await listed;

  expect(second.method).toBe("session.list");
  expect(second.params.idempotency_key).not.toBe(first.params.idempotency_key);
});

test("a subscription resumes from its cursor, and gives each event once and in order", async () => {
  connect();
  const subscriber = recorder();
  client.subscribe("s", 3, subscriber);
  const first = await next();
  emit(first, 4, 5, 5, 9);
  first.socket.close();

  const second = await next();
  emit(second, 6);

  await vi.waitFor(() => expect(subscriber.seen).toEqual([4, 5, 6]), PATIENT);
  expect([first.params.after_seq, second.params.after_seq]).toEqual([3, 5]);
});

test("a subscription ends when the log no longer reaches its cursor", async () => {
  connect();
  const subscriber = recorder();
  client.subscribe("s", 99, subscriber);

  answer(await next(), {}, { code: "invalid_request", message: "The stream ends at 7.", details: {} });

  await vi.waitFor(() => expect(subscriber.seen).toEqual(["invalid_request"]), PATIENT);
});

test("a socket that has gone silent is asked for a sign of life, then replaced", async () => {
  connect({ ...QUICK, silenceMs: 200 });

  const [first, second] = [await next(), await next()];

  expect([first.method, second.method]).toEqual(["hello", "hello"]);
  expect(second.socket).not.toBe(first.socket);
});

test("the wait between tries doubles up to its limit", async () => {
  const timers = vi.spyOn(globalThis, "setTimeout");
  const random = vi.spyOn(Math, "random").mockReturnValue(1);
  server.refusal = 503;
  connect({ firstRetryMs: 3, maxRetryMs: 17, silenceMs: 60_000 });
  await vi.waitUntil(() => server.handshakes > 5, PATIENT);
  const waits = timers.mock.calls.map(([, ms]) => ms).filter((ms) => ms && ms > 1 && ms < 100);
  timers.mockRestore();
  random.mockRestore();

  expect(waits.slice(0, 5)).toEqual([3, 6, 12, 17, 17]);
  server.refusal = 0;
  await becomes("open");
});

test.each([
  [401, "unauthorized"],
  [403, "forbidden"],
] as const)("a handshake refused with %i is reported as %s", async (refusal, status) => {
  server.refusal = refusal;
  connect();

  await becomes(status);

  expect(server.handshakes).toBe(1);
});

test("a command too large for a frame is refused before it is sent", async () => {
  connect();

  const call = client.call("task.submit", { session_id: "s", content: "語".repeat(1_500_000) });

  await expect(call).rejects.toMatchObject({ code: "too_large" });
});
