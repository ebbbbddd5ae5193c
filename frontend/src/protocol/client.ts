import { type Commands, type ErrorCode, type GatewayEvent, type Method, PROTOCOL_VERSION } from "./generated";

export type Params<M extends Method> = Commands[M]["params"];
export type Result<M extends Method> = Commands[M]["result"];

/** `unauthorized` (the token) and `forbidden` (the page's origin) last until `connect` is called again. */
export type Status = "connecting" | "open" | "reconnecting" | "unauthorized" | "forbidden" | "closed";

/** A session's id, or null for the runtime's stream. */
type Stream = string | null;

export interface Subscriber {
  /** Every event past the cursor, once and in order, across reconnections. */
  onEvent(event: GatewayEvent): void;
  /** Nothing more will come: the session is gone, or the log no longer reaches the cursor. */
  onEnd(error: GatewayError): void;
}

export class GatewayError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

const TIMING = {
  firstRetryMs: 250,
  maxRetryMs: 5_000,
  /** After this much silence the server is asked for a sign of life, and after as much again, given up. */
  silenceMs: 15_000,
};

const MAX_FRAME_BYTES = 4 * 1024 * 1024;
const MAX_PENDING_CALLS = 512;
const CLOSE_REVOKED = 4401;

interface Pending {
  frame: string;
  resolve(result: unknown): void;
  reject(error: GatewayError): void;
}

interface Subscription extends Subscriber {
  cursor: number;
}

type Failure = { code: ErrorCode; message: string; details: Record<string, unknown> };
type Frame =
  | GatewayEvent
  | { kind: "response"; id: number; result: unknown; error: Failure | null }
  | { kind: "end"; session_id: string };

/** `crypto.randomUUID` is missing on plain HTTP pages that are not on localhost. */
export function newKey(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A connection that reconnects by itself. A call is sent again on the new socket, and takes effect once. */
export class GatewayClient {
  status: Status = "closed";

  #token = "";
  #socket: WebSocket | null = null;
  #failures = 0;
  #lastId = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;
  readonly #pending = new Map<number, Pending>();
  /** Requests that mean nothing on another socket, and so are never resent. */
  readonly #transient = new Map<number, (error: GatewayError) => void>();
  readonly #subscriptions = new Map<Stream, Subscription>();
  readonly #watchers = new Set<() => void>();

  /** @param endpoint The `http(s)://…/ws` address of the gateway. */
  constructor(
    readonly endpoint: string,
    readonly timing = TIMING,
  ) {}

  connect(token: string): void {
    this.#token = token;
    this.#failures = 0;
    this.#setStatus("connecting");
    this.#openSocket();
  }

  /** Skip the rest of the back-off, as when the network has come back. */
  retryNow(): void {
    if (this.status === "reconnecting") this.#openSocket();
  }

  close(): void {
    this.#closeSocket();
    for (const call of this.#pending.values()) {
      call.reject(new GatewayError("unavailable", "The connection was closed."));
    }
    this.#pending.clear();
    this.#subscriptions.clear();
    this.#setStatus("closed");
  }

  /** Call `watcher` whenever `status` changes, until the returned function is called. */
  watch = (watcher: () => void): (() => void) => {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  };

  /** Pass the same `key` again to repeat a command safely, even from another page. */
  call<M extends Method>(method: M, params: Params<M>, key = newKey()): Promise<Result<M>> {
    return new Promise((resolve, reject) => {
      const [id, frame] = this.#encode(method, { ...params, idempotency_key: key });
      // The server would hang up on it, and so on each resend.
      if (new Blob([frame]).size > MAX_FRAME_BYTES) {
        throw new GatewayError("too_large", "That is over the 4 MiB that one command may carry.");
      }
      if (this.#pending.size >= MAX_PENDING_CALLS) {
        throw new GatewayError("unavailable", "Too many commands are waiting for the server.");
      }
      this.#pending.set(id, { frame, resolve: resolve as Pending["resolve"], reject });
      if (this.status === "open") this.#socket?.send(frame);
    });
  }

  /** Follow a stream until the returned function is called. A stream has one subscriber at a time. */
  subscribe(stream: Stream, afterSeq: number, subscriber: Subscriber): () => void {
    const subscription = { ...subscriber, cursor: afterSeq };
    this.#subscriptions.set(stream, subscription);
    this.#resume(stream, subscription);
    return () => {
      if (this.#subscriptions.get(stream) !== subscription) return;
      this.#subscriptions.delete(stream);
      this.#tell("session.unsubscribe", { session_id: stream });
    };
  }

  #openSocket(): void {
    this.#closeSocket();
    const address = `${this.endpoint.replace(/^http/, "ws")}?token=${encodeURIComponent(this.#token)}`;
    const socket = new WebSocket(address);
    this.#socket = socket;
    this.#after(this.timing.silenceMs, () => this.#retryLater());
    socket.onopen = () => this.#opened(socket);
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    socket.onclose = ({ code }) => {
      if (code === CLOSE_REVOKED) this.#refused("unauthorized");
      else if (this.status === "open") this.#retryLater();
      else void this.#diagnose(socket);
    };
  }

  #opened(socket: WebSocket): void {
    this.status = "open";
    for (const [stream, subscription] of this.#subscriptions) this.#resume(stream, subscription);
    for (const call of this.#pending.values()) socket.send(call.frame);
    this.#watchForSilence();
    this.#setStatus("open");
  }

  /** A browser hides the status of a failed handshake, but shows that of a plain request. */
  async #diagnose(socket: WebSocket): Promise<void> {
    const headers = { Authorization: `Bearer ${encodeURI(this.#token)}` };
    const reply = await fetch(this.endpoint, { headers, cache: "no-store" }).catch(() => null);
    if (this.#socket !== socket) return;
    if (reply?.status === 401) this.#refused("unauthorized");
    else if (reply?.status === 403) this.#refused("forbidden");
    else this.#retryLater();
  }

  #refused(status: Status): void {
    this.#closeSocket();
    this.#setStatus(status);
  }

  #retryLater(): void {
    this.#closeSocket();
    const ceilingMs = Math.min(this.timing.firstRetryMs * 2 ** this.#failures++, this.timing.maxRetryMs);
    // Jitter keeps the tabs of a restarted server from all arriving at once.
    this.#after(ceilingMs * (0.5 + Math.random() / 2), () => this.#openSocket());
    this.#setStatus("reconnecting");
  }

  /** A laptop that slept, or a proxy that forgot us, leaves a socket that looks open for ever. */
  #watchForSilence(): void {
    this.#after(this.timing.silenceMs, () => {
      this.#tell("hello", {});
      this.#after(this.timing.silenceMs, () => this.#retryLater());
    });
  }

  #receive(frame: Frame): void {
    this.#failures = 0;
    this.#watchForSilence();
    if (frame.kind === "response") {
      // A server that is stopping did not run it, so it stays pending and goes again after the restart.
      if (frame.error?.details.stopping && this.#pending.has(frame.id)) return;
      const error =
        frame.error && new GatewayError(frame.error.code, frame.error.message, frame.error.details);
      const [call, onError] = [this.#pending.get(frame.id), this.#transient.get(frame.id)];
      this.#pending.delete(frame.id);
      this.#transient.delete(frame.id);
      if (error) (call?.reject ?? onError)?.(error);
      else call?.resolve(frame.result);
    } else if (frame.kind === "end") {
      this.#end(frame.session_id, new GatewayError("not_found", "This session was deleted."));
    } else {
      const subscription = this.#subscriptions.get(frame.session_id);
      // Any other number belongs to a subscription that this one replaced.
      if (subscription && frame.seq_no === subscription.cursor + 1) {
        subscription.cursor = frame.seq_no;
        subscription.onEvent(frame);
      }
    }
  }

  #resume(stream: Stream, subscription: Subscription): void {
    this.#tell("session.subscribe", { session_id: stream, after_seq: subscription.cursor }, (error) => {
      if (this.#subscriptions.get(stream) !== subscription) return;
      if (error.code === "rate_limited" || error.code === "unavailable") this.#retryLater();
      else this.#end(stream, error);
    });
  }

  #end(stream: Stream, error: GatewayError): void {
    const subscription = this.#subscriptions.get(stream);
    this.#subscriptions.delete(stream);
    subscription?.onEnd(error);
  }

  #tell<M extends Method>(method: M, params: Params<M>, onError?: (error: GatewayError) => void): void {
    if (this.status !== "open") return;
    const [id, frame] = this.#encode(method, params);
    if (onError) this.#transient.set(id, onError);
    this.#socket?.send(frame);
  }

  #encode(method: Method, params: object): [id: number, frame: string] {
    const id = ++this.#lastId;
    return [id, JSON.stringify({ id, method, params, protocol_version: PROTOCOL_VERSION })];
  }

  #closeSocket(): void {
    clearTimeout(this.#timer);
    this.#transient.clear();
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
  }

  #after(delayMs: number, action: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, delayMs);
  }

  #setStatus(status: Status): void {
    this.status = status;
    for (const watcher of this.#watchers) watcher();
  }
}
