import type { GatewayClient, GatewayError } from "@/protocol/client";
import type { GatewayEvent } from "@/protocol/generated";
import { EMPTY, reduce, type Transcript } from "./transcript";

const PAGE_EVENTS = 300;
const MIN_ITEMS = 30;
/** Events that arrive within this time are drawn together. */
const BATCH_MS = 30;

interface FeedState {
  transcript: Transcript | null;
  error: GatewayError | null;
  hasOlder: boolean;
  /** How many items have been put in front since the session was opened. */
  prepended: number;
}

const OPENING: FeedState = { transcript: null, error: null, hasOlder: false, prepended: 0 };

/** One session's transcript. It opens at the tail, follows what comes, and reads older pages on request. */
export class Feed {
  state = OPENING;

  #events: GatewayEvent[] = [];
  #unread: GatewayEvent[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  /** Replaced at each opening, so that an answer meant for an earlier one can tell. */
  #opening: { unsubscribe?(): void; paging?: boolean } = {};
  readonly #watchers = new Set<() => void>();

  constructor(
    readonly client: Pick<GatewayClient, "call" | "subscribe">,
    readonly sessionId: string,
    readonly onEvents: (events: GatewayEvent[]) => void = () => {},
  ) {}

  watch = (watcher: () => void): (() => void) => {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  };

  open = async (): Promise<void> => {
    this.close();
    const opening = this.#opening;
    try {
      const { events, hasOlder } = await this.#page(Number.MAX_SAFE_INTEGER);
      if (opening !== this.#opening) return;
      const cursor = resumePoint(events);
      this.#events = events.filter((event) => event.seq_no <= cursor);
      this.#publish({ ...OPENING, transcript: reduce(EMPTY, this.#events), hasOlder });
      opening.unsubscribe = this.client.subscribe(this.sessionId, cursor, {
        onEvent: (event) => {
          this.#unread.push(event);
          this.#timer ??= setTimeout(() => this.#flush(), BATCH_MS);
        },
        // A cursor past the end means that the server was restored from a backup.
        onEnd: (error) => (error.code === "invalid_request" ? this.open() : this.#publish({ error })),
      });
      // A page of a sub-agent's events has few rows, and a list that cannot scroll would never ask for more.
      if ((this.state.transcript?.items.length ?? 0) < MIN_ITEMS) await this.loadOlder();
    } catch (error) {
      if (opening === this.#opening) this.#publish({ error: error as GatewayError });
    }
  };

  close(): void {
    this.#opening.unsubscribe?.();
    this.#opening = {};
    this.#unread = [];
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  /** Read backwards until there are enough more items to scroll through, or the session's beginning. */
  loadOlder = async (): Promise<void> => {
    const opening = this.#opening;
    if (opening.paging) return;
    opening.paging = true;
    try {
      for (
        const had = this.state.prepended;
        this.state.hasOlder && this.state.prepended < had + MIN_ITEMS;
      ) {
        const { events, hasOlder } = await this.#page(this.#events[0]?.seq_no ?? 0);
        if (opening !== this.#opening) return;
        this.#events = [...events, ...this.#events];
        const transcript = reduce(EMPTY, this.#events);
        const added = transcript.items.length - (this.state.transcript?.items.length ?? 0);
        this.#publish({ transcript, hasOlder, prepended: this.state.prepended + added });
      }
    } finally {
      opening.paging = false;
    }
  };

  async #page(beforeSeq: number) {
    const params = { session_id: this.sessionId, before_seq: beforeSeq, limit: PAGE_EVENTS, deltas: false };
    const page = await this.client.call("session.events", params);
    return { events: page.events as unknown as GatewayEvent[], hasOlder: page.has_more };
  }

  #flush(): void {
    const events = this.#unread;
    [this.#unread, this.#timer] = [[], undefined];
    for (const event of events) this.#events.push(event);
    this.#publish({ transcript: reduce(this.state.transcript ?? EMPTY, events) });
    this.onEvents(events);
  }

  #publish(change: Partial<FeedState>): void {
    this.state = { ...this.state, ...change };
    for (const watcher of this.#watchers) watcher();
  }
}

/** Pages leave deltas out, so following must begin at the start of any reply that is still being written. */
function resumePoint(events: GatewayEvent[]): number {
  const unfinished = new Map<string, number>();
  for (const event of events) {
    if (event.type === "message.started") unfinished.set(event.payload.message_id, event.seq_no);
    if (event.type === "message.completed" || event.type === "message.discarded") {
      unfinished.delete(event.payload.message_id);
    }
  }
  return Math.min(events.at(-1)?.seq_no ?? 0, ...unfinished.values());
}
