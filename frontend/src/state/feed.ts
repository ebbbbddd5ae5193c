import type { GatewayClient, GatewayError } from "@/protocol/client";
import type { GatewayEvent } from "@/protocol/generated";
import { EMPTY, reduce, type Transcript } from "./transcript";

const PAGE_EVENTS = 300;
const LONG_PAGE_EVENTS = 1000;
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
  #opening: { unsubscribe?(): void; paging?: Promise<void> } = {};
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
      const outstanding = await this.#outstanding(events, hasOlder);
      if (opening !== this.#opening) return;
      const cursor = resumePoint(events);
      this.#events = events.filter((event) => event.seq_no <= cursor);
      this.#publish({ ...OPENING, transcript: reduce(EMPTY, [...outstanding, ...this.#events]), hasOlder });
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
  loadOlder = (): Promise<void> => {
    const wanted = this.state.prepended + MIN_ITEMS;
    return this.#opening.paging ?? this.#readBack(PAGE_EVENTS, () => this.state.prepended >= wanted);
  };

  /** Read backwards until the event at `seq` is among those shown. */
  async reach(seq: number): Promise<void> {
    while (this.#opening.paging) await this.#opening.paging;
    await this.#readBack(LONG_PAGE_EVENTS, () => (this.#events[0]?.seq_no ?? 0) <= seq);
  }

  #readBack(limit: number, enough: () => boolean): Promise<void> {
    const opening = this.#opening;
    const read = async () => {
      while (this.state.hasOlder && !enough()) {
        const { events, hasOlder } = await this.#page(this.#events[0]?.seq_no ?? 0, limit);
        const outstanding = await this.#outstanding(events, hasOlder);
        if (opening !== this.#opening) return;
        this.#events = [...events, ...this.#events];
        const transcript = reduce(EMPTY, [...outstanding, ...this.#events]);
        const added = transcript.items.length - (this.state.transcript?.items.length ?? 0);
        this.#publish({ transcript, hasOlder, prepended: this.state.prepended + added });
      }
    };
    opening.paging = read().finally(() => {
      opening.paging = undefined;
    });
    return opening.paging;
  }

  /** What came before a page and still holds there, such as a queued request or the to-do list. */
  async #outstanding([first]: GatewayEvent[], hasOlder: boolean): Promise<GatewayEvent[]> {
    if (!first || !hasOlder) return [];
    const params = { session_id: this.sessionId, before_seq: first.seq_no };
    return (await this.client.call("session.outstanding", params)).events as unknown as GatewayEvent[];
  }

  async #page(beforeSeq: number, limit = PAGE_EVENTS) {
    const params = { session_id: this.sessionId, before_seq: beforeSeq, limit, deltas: false };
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
