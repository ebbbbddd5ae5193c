"""The log: appending, reading and following streams."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Collection, Sequence
from dataclasses import replace

from agentevolver.capability import NotFound, with_pauses
from agentevolver.config import Redactor
from agentevolver.store import Disconnected, Row, Store, Transaction, now_ms, placeholders

from .encoding import PreparedEvent, encode, plain_json, preview_of
from .tail import ENVELOPE_BYTES, Tail
from .types import RUNTIME_STREAM, Event, EventExpired, Fenced, Page, Payload

MAX_PAGE_EVENTS = 1000
MAX_PAGE_BYTES = 512_000
_END = 2**62
_COLUMNS = "seq_no, type, task_id, branch, time_ms, truncated"
MAX_QUICK_CHARS = 50_000
_TOPIC = "stream:"


class Log:
    def __init__(self, store: Store, redactor: Redactor) -> None:
        self.store = store
        self._redactor = redactor
        self.task_secrets: dict[str, Redactor] = {}
        """What is masked in one task's events alone, by its id."""
        self._tails: dict[str, Tail] = {}
        self._observers: list[Callable[[Event], None]] = []
        store.listen(lambda topic: self._invalidate(topic.removeprefix(_TOPIC)))

    async def start(self) -> None:
        await self.store.write(lambda tx: self.create(tx, RUNTIME_STREAM))

    def observe(self, observer: Callable[[Event], None]) -> None:
        """Show `observer` each event that this process commits. It must not block."""
        self._observers.append(observer)

    def redactor_of(self, task_id: str | None) -> Redactor:
        """Return what masks a task's events: the runtime's secrets, and any key that the task brought."""
        own = self.task_secrets.get(task_id or "")
        return self._redactor | own if own else self._redactor

    # Inside a caller's transaction.

    def create(self, tx: Transaction, stream: str) -> None:
        tx.execute("INSERT INTO streams (id) VALUES (?) ON CONFLICT DO NOTHING", (stream,))

    def delete(self, tx: Transaction, stream: str) -> None:
        """Remove a stream, with every row that refers to it, and end its followers."""
        tx.execute("DELETE FROM streams WHERE id = ?", (stream,))
        tx.notify(_TOPIC + stream)
        tx.after_commit(lambda: self._invalidate(stream))

    def delete_some(self, tx: Transaction, stream: str) -> bool:
        """Remove a few events of a stream that is about to be deleted. Return `False` once it has none."""
        return any(
            tx.execute(
                f"DELETE FROM {table} WHERE stream = ? AND seq_no IN "
                f"(SELECT seq_no FROM {table} WHERE stream = ? ORDER BY seq_no LIMIT {count})",
                (stream, stream),
            )
            for table, count in (("large_payloads", 1), ("events", 500))
        )

    def claim(self, tx: Transaction, stream: str) -> int:
        """Return a new fence. Appends that carry an older one raise `Fenced` from now on."""
        row = tx.one("UPDATE streams SET fence = fence + 1 WHERE id = ? RETURNING fence", (stream,))
        return int(_found(row)["fence"])

    def hold(self, tx: Transaction, stream: str, fence: int | None = None) -> int:
        """Keep other writers off the stream until `tx` ends, and return its last number.

        Take it before changing rows that belong to the stream, so that locks come in one order.
        """
        return self._advance(tx, stream, 0, fence)

    def record(
        self,
        tx: Transaction,
        stream: str,
        *payloads: Payload,
        task_id: str | None = None,
        branch: str | None = None,
        fence: int | None = None,
    ) -> list[Event]:
        """Append as part of `tx`, and return the events with their whole payloads."""
        return self.insert(tx, stream, [self.prepare(each, task_id, branch) for each in payloads], fence)

    def prepare(self, payload: Payload, task_id: str | None, branch: str | None) -> PreparedEvent:
        whole = encode(payload, self.redactor_of(task_id))
        preview = preview_of(whole)
        return PreparedEvent(
            payload.type, task_id, branch, whole, preview, self.store.packed(preview or whole)
        )

    def prepare_if_quick(
        self, payload: Payload, task_id: str | None, branch: str | None
    ) -> PreparedEvent | Callable[[], PreparedEvent]:
        """Searching a large payload for secrets takes long. For one, return the work, to run in a thread."""
        text = plain_json(payload)
        if len(text) > MAX_QUICK_CHARS and self.redactor_of(task_id).may_match(text):
            return lambda: self.prepare(payload, task_id, branch)
        return self.prepare(payload, task_id, branch)

    def insert(
        self, tx: Transaction, stream: str, prepared: Sequence[PreparedEvent], fence: int | None
    ) -> list[Event]:
        last_seq = self._advance(tx, stream, len(prepared), fence)
        time_ms = now_ms()
        whole, sent = [], []
        for seq_no, each in enumerate(prepared, last_seq - len(prepared) + 1):
            event = Event(stream, seq_no, each.type, each.task_id, each.branch, time_ms, False, each.whole)
            whole.append(event)
            if each.preview is not None:
                tx.execute("INSERT INTO large_payloads VALUES (?, ?, ?)", (stream, seq_no, each.whole))
                event = replace(event, truncated=True, payload_json=each.preview)
            _store(tx, event, each.packed)
            sent.append(event)
        tx.notify(_TOPIC + stream)
        tx.after_commit(lambda: self._publish(stream, sent))
        return whole

    def _advance(self, tx: Transaction, stream: str, count: int, fence: int | None) -> int:
        head = tx.one(
            "UPDATE streams SET last_seq = last_seq + ? WHERE id = ? RETURNING last_seq, fence",
            (count, stream),
        )
        if fence is not None and (head is None or head["fence"] != fence):
            raise Fenced("This worker no longer holds the session.")
        return int(_found(head)["last_seq"])

    # On the event loop.

    async def append(self, stream: str, *payloads: Payload, task_id: str | None = None) -> list[Event]:
        return await self.store.write(lambda tx: self.record(tx, stream, *payloads, task_id=task_id))

    async def head(self, stream: str) -> int:
        """Return the number of the stream's last event."""
        row = await self.store.lookup("SELECT last_seq FROM streams WHERE id = ?", (stream,))
        return int(_found(row)["last_seq"])

    async def page(
        self,
        stream: str,
        *,
        after_seq: int | None = None,
        before_seq: int | None = None,
        limit: int = MAX_PAGE_EVENTS,
        skip: Collection[str] = (),
    ) -> Page:
        """Read one page that fits in a frame, leaving out the types in `skip`.

        Given only `before_seq` it is the page that ends there; otherwise the one past `after_seq`.
        """
        backwards = after_seq is None and before_seq is not None
        where = f"stream = ? AND seq_no > ? AND seq_no < ?{_type_filter(skip)}"
        low, high = min(after_seq or 0, _END), _END if before_seq is None else min(before_seq, _END)
        limit = min(limit, MAX_PAGE_EVENTS)

        def read(tx: Transaction) -> Page:
            numbers = _runtime_numbers(tx, low, high, backwards) if stream == RUNTIME_STREAM else None
            # Sizes first, so that payloads which would not fit are never loaded.
            rows = tx.all(
                f"SELECT seq_no, size_bytes FROM events WHERE {where} "
                f"ORDER BY seq_no {'DESC' if backwards else 'ASC'} LIMIT ?",
                (stream, low, high, *skip, limit + 1),
            )
            sizes = {row["seq_no"]: row["size_bytes"] for row in rows}
            if numbers is not None:
                sizes = {number: sizes.get(number, 0) for number in numbers[: limit + 1]}
            chosen = _numbers_that_fit([*sizes.items()][:limit])
            if not chosen:
                _found(tx.one("SELECT id FROM streams WHERE id = ?", (stream,)))
                return Page([], False)
            rows = tx.all(
                f"SELECT {_COLUMNS}, payload FROM events WHERE {where} ORDER BY seq_no",
                (stream, min(chosen) - 1, max(chosen) + 1, *skip),
            )
            kept = {row["seq_no"]: _event(stream, row) for row in rows}
            return Page(
                [kept.get(n) or _expired(stream, n) for n in sorted(chosen)], len(chosen) < len(sizes)
            )

        return await self.store.read(read)

    async def read(
        self, stream: str, *, after_seq: int = 0, before_seq: int = _END, skip: Collection[str] = ()
    ) -> list[Event]:
        """Read every event in the range, with whole payloads, leaving out the types in `skip`."""
        return await self.store.read(lambda tx: read_whole(tx, stream, after_seq, before_seq, skip))

    async def follow(self, stream: str, after_seq: int) -> AsyncGenerator[list[Event], None]:
        """Yield every event past `after_seq`, once and in order, until the stream is deleted.

        It outlasts an outage of the database. Use it in `contextlib.aclosing`.
        """
        tail = self._tails.get(stream) or self._tails.setdefault(stream, Tail())
        tail.followers += 1
        try:
            while True:
                change = tail.next_change
                events = tail.after(after_seq)
                if events is None:
                    try:
                        events = (await self.page(stream, after_seq=after_seq)).events
                    except NotFound:
                        return
                    except Disconnected:
                        events = []
                if events:
                    after_seq = events[-1].seq_no
                    yield events
                else:
                    await self._wait(tail, change)
        finally:
            tail.followers -= 1
            if not tail.followers:
                del self._tails[stream]

    async def _wait(self, tail: Tail, change: asyncio.Event) -> None:
        poll_s = self.store.poll_s
        poll = None if poll_s is None else asyncio.get_running_loop().call_later(poll_s, tail.invalidate)
        try:
            await change.wait()
        finally:
            if poll:
                poll.cancel()

    def _publish(self, stream: str, events: list[Event]) -> None:
        if tail := self._tails.get(stream):
            tail.extend(events)
        for observer in self._observers:
            for event in events:
                observer(event)

    def _invalidate(self, stream: str) -> None:
        if tail := self._tails.get(stream):
            tail.invalidate()


def read_whole(
    tx: Transaction, stream: str, after_seq: int, before_seq: int, skip: Collection[str] = ()
) -> list[Event]:
    """As `Log.read`, inside a caller's transaction."""
    rows = tx.all(
        f"SELECT {_COLUMNS}, events.payload, large_payloads.payload AS whole "
        "FROM events LEFT JOIN large_payloads USING (stream, seq_no) "
        f"WHERE stream = ? AND seq_no > ? AND seq_no < ?{_type_filter(skip)} ORDER BY seq_no",
        (stream, min(after_seq, _END), min(before_seq, _END), *skip),
    )
    return [_event(stream, row, row["whole"]) for row in with_pauses(rows)]


def _found(row: Row | None) -> Row:
    if row is None:
        raise NotFound("There is no such session.")
    return row


def _type_filter(types: Collection[str]) -> str:
    return f" AND type NOT IN ({placeholders(types)})" if types else ""


def _runtime_numbers(tx: Transaction, low: int, high: int, backwards: bool) -> range:
    """Return every number between these, in the order of reading. Clients would wait for a missing one."""
    last_seq = _found(tx.one("SELECT last_seq FROM streams WHERE id = ?", (RUNTIME_STREAM,)))["last_seq"]
    return range(low + 1, min(high, last_seq + 1))[:: -1 if backwards else 1]


def _expired(stream: str, seq_no: int) -> Event:
    return Event(stream, seq_no, EventExpired.type, None, None, 0, False, "{}")


def _numbers_that_fit(sizes: Sequence[tuple[int, int]]) -> list[int]:
    chosen: list[int] = []
    total_bytes = 0
    for seq_no, size_bytes in sizes:
        total_bytes += size_bytes + ENVELOPE_BYTES
        if chosen and total_bytes > MAX_PAGE_BYTES:
            break
        chosen.append(seq_no)
    return chosen


def _store(tx: Transaction, event: Event, packed: str | bytes) -> None:
    tx.execute(
        f"INSERT INTO events (stream, {_COLUMNS}, size_bytes, payload) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(event.stream, event.seq_no, event.type, event.task_id, event.branch, event.time_ms),
            *(int(event.truncated), len(event.payload_json.encode()), packed),
        ),
    )


def _event(stream: str, row: Row, whole: str | None = None) -> Event:
    place = (row["seq_no"], row["type"], row["task_id"], row["branch"], row["time_ms"])
    return Event(stream, *place, bool(row["truncated"]) and not whole, whole or row["payload"])
