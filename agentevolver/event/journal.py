"""Writing one task's events to the log, in order and in batches."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import nullcontext
from functools import partial

from agentevolver.capability import compute_in_thread
from agentevolver.store import Transaction

from .encoding import PreparedEvent
from .server import Log
from .types import Event, Payload

STAGED_S = 0.01
Work = Callable[[Transaction], None]


class Journal:
    """Appends one task's events to one branch of a stream, in the order that they were posted.

    After a failed write it writes nothing more, since a log with a hole would mislead its readers.
    """

    def __init__(
        self,
        log: Log,
        stream: str,
        *,
        task_id: str | None = None,
        branch: str | None = None,
        fence: int | None = None,
    ) -> None:
        self.log = log
        self.stream = stream
        self.task_id = task_id
        self.branch = branch
        self.fence = fence
        self._pending: list[PreparedEvent | Callable[[], PreparedEvent]] = []
        self._extra_work: list[Work] = []
        self._if_lost: list[Callable[[], object]] = []
        self._writer: asyncio.Task[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._failure: Exception | None = None
        self._written: list[Event] = []
        self._read_seq: int | None = None

    def branching(self, branch: str) -> "Journal":
        """Return the journal of a sub-agent of this task. Flush first, to keep the order."""
        return Journal(self.log, self.stream, task_id=self.task_id, branch=branch, fence=self.fence)

    def post(self, payload: Payload) -> None:
        """Have an event written soon. A failure is raised by the next `flush`."""
        if self._failure is None:
            self._pending.append(self.log.prepare_if_quick(payload, self.task_id, self.branch))
            self._start_writing()

    def stage(self, payload: Payload) -> None:
        """As `post`, but wait up to `STAGED_S` for the next event, so that the two share a commit."""
        if self._failure is None:
            self._pending.append(self.log.prepare_if_quick(payload, self.task_id, self.branch))
            self._write_shortly()

    def carry(self, work: Work, if_lost: Callable[[], object]) -> None:
        """Have `work` share the next commit, as a staged event does. If that fails, `if_lost` is called."""
        if self._failure is None:
            self._extra_work.append(work)
            self._if_lost.append(if_lost)
            self._write_shortly()
        else:
            if_lost()

    async def flush(self, along: Work | None = None) -> None:
        """Return once all that was posted or staged is on disk. `along` is written with the last of it."""
        if along is not None and self._failure is None:
            self._extra_work.append(along)
        self._start_writing()
        if self._writer is not None:
            await asyncio.shield(self._writer)
        if self._failure is not None:
            raise self._failure

    async def append(self, payload: Payload) -> None:
        self.post(payload)
        await self.flush()

    def record(self, tx: Transaction, *payloads: Payload) -> list[Event]:
        """Append as part of a caller's transaction. Flush first, to keep the order."""
        return self.log.record(
            tx, self.stream, *payloads, task_id=self.task_id, branch=self.branch, fence=self.fence
        )

    async def read_new(self, *, skip: Collection[str] = (), after_seq: int = 0) -> list[Event]:
        """Flush, then return this branch's events that earlier calls have not, whoever wrote them.

        The first call reads the stream past `after_seq`. Later ones read it only where numbers are missing
        among its own events, so a task that is left alone never reads what it has just written.
        """
        await self.flush()
        written, self._written = self._written, []
        after_seq = after_seq if self._read_seq is None else self._read_seq
        if self._read_seq is not None and written and _continue_from(written, after_seq):
            events, self._read_seq = written, written[-1].seq_no
        else:
            self._read_seq = await self.log.head(self.stream)
            events = await self.log.read(
                self.stream, after_seq=after_seq, before_seq=self._read_seq + 1, skip=skip
            )
        return [event for event in events if event.branch == self.branch and event.type not in skip]

    def _write_shortly(self) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(STAGED_S, self._start_writing)

    def _start_writing(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
        if (self._pending or self._extra_work) and self._writer is None:
            self._writer = asyncio.create_task(self._write_pending())

    async def _write_pending(self) -> None:
        try:
            while self._pending or self._extra_work:
                pending, along = self._pending, self._extra_work
                self._pending, self._extra_work, carried = [], [], len(self._if_lost)
                prepared = [await compute_in_thread(each) if callable(each) else each for each in pending]
                work = partial(self._insert, prepared, along)
                # With a fence of its own, a guard would only ask the same again.
                with nullcontext() if self.fence is None else self.log.store.guarded(None):
                    self._written += await self.log.store.write(work)
                del self._if_lost[:carried]
        except Exception as error:
            self._failure, self._pending, self._extra_work = error, [], []
            while self._if_lost:
                self._if_lost.pop()()
        finally:
            self._writer = None

    def _insert(self, prepared: list[PreparedEvent], along: list[Work], tx: Transaction) -> list[Event]:
        events = self.log.insert(tx, self.stream, prepared, self.fence)
        for work in along:
            work(tx)
        return events


def _continue_from(events: list[Event], seq_no: int) -> bool:
    return events[0].seq_no == seq_no + 1 and events[-1].seq_no == seq_no + len(events)
