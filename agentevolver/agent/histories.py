"""Keeping a session's history between its tasks, so that the next reads only the events since."""

from agentevolver.capability import compute_in_thread
from agentevolver.event import Journal

from .events import DELTAS
from .history import History

MAX_KEPT = 128
MAX_KEPT_BYTES = 32_000_000
MAX_READ_ON_THE_LOOP = 200


class Histories:
    """A history is a function of the log, which only grows. So one that is behind is never wrong."""

    def __init__(self) -> None:
        self._kept: dict[str, History] = {}
        """Oldest first. One that a task is using is not here."""

    async def take(self, journal: Journal) -> History:
        """Return the history of a journal that has not been read yet, up to date with the log."""
        history = (self._kept.pop(journal.stream, None) if journal.branch is None else None) or History()
        if history.prompt is not None:
            history.prompt.compared = None  # Each task looks for changes in its briefings.
        events = await journal.read_new(skip=DELTAS, after_seq=history.read_seq)
        if len(events) > MAX_READ_ON_THE_LOOP:
            await compute_in_thread(history.read, events)
        else:
            history.read(events)
        return history

    def keep(self, journal: Journal, history: History) -> None:
        if journal.branch is None and history.size_bytes <= MAX_KEPT_BYTES:
            self._kept[journal.stream] = history
        while (
            len(self._kept) > MAX_KEPT
            or sum(each.size_bytes for each in self._kept.values()) > MAX_KEPT_BYTES
        ):
            del self._kept[next(iter(self._kept))]

    def forget(self, session_id: str) -> None:
        self._kept.pop(session_id, None)

    def holds(self, session_id: str) -> bool:
        """Any worker can read the log, so a history is no reason for a session to stay with this one."""
        return False

    async def release(self, session_id: str) -> None:
        self.forget(session_id)
