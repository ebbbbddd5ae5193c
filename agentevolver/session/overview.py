"""Sessions and tasks as lists show them. Each answer is read from one snapshot."""

from agentevolver.approval import ApprovalSettings, Mode, chosen_modes, waits_for_a_person
from agentevolver.capability import InvalidRequest, NotFound, Role, User, with_pauses
from agentevolver.config import Config
from agentevolver.event import last_numbers
from agentevolver.store import Row, Store, Transaction

from . import spending
from .passages import HAS_WORD, NAME_SEQ, event_at, narrowed_to
from .queries import next_tasks
from .search_text import MAX_QUERY_WORDS, excerpt, fold, like_pattern, text_of
from .types import (
    NEWEST,
    SCHEDULED,
    Cursor,
    PeriodSpending,
    SearchMatch,
    Session,
    SessionStatus,
    SessionSummary,
    Task,
    TaskSummary,
)

_BY_RECENCY = "(updated_ms, sessions.id) < (?, ?) ORDER BY updated_ms DESC, sessions.id DESC LIMIT ?"
_NOT_SCHEDULED = f" AND source != '{SCHEDULED}'"
_TASKS = "SELECT tasks.*, name, owner FROM tasks JOIN sessions ON sessions.id = session_id"


class Overview:
    """A user sees their own sessions, and an operator everyone's. Any other is `NotFound`."""

    def __init__(self, store: Store, config: Config) -> None:
        self._store = store
        self._config = config

    async def session(self, user: User, session_id: str) -> SessionSummary:
        return await self._store.read(lambda tx: self.read_session(tx, user, session_id))

    def read_session(self, tx: Transaction, user: User, session_id: str) -> SessionSummary:
        where, values = _visible(user, {"sessions.id": session_id})
        if found := self._summaries(tx, tx.all(f"SELECT * FROM sessions WHERE {where}", values)):
            return found[0]
        raise NotFound("There is no such session.")

    async def sessions(
        self,
        user: User,
        *,
        source: str | None = None,
        pinned: bool = False,
        before: Cursor = NEWEST,
        limit: int = 50,
    ) -> list[SessionSummary]:
        """List sessions, last used first."""
        where, values = _visible(user, {"source": source})
        if pinned:
            where += " AND sessions.id IN (SELECT session_id FROM session_pins WHERE pinned_by = ?)"
            values += (user.name,)
        elif source is None:
            where += _NOT_SCHEDULED
        sql, values = f"SELECT * FROM sessions WHERE {where} AND {_BY_RECENCY}", (*values, *before, limit)
        return await self._store.read(lambda tx: self._summaries(tx, tx.all(sql, values)))

    async def search(
        self, user: User, query: str, *, before: Cursor = NEWEST, limit: int = 50
    ) -> list[SearchMatch]:
        """List the sessions in which the name, or one request, answer or script, has all of the words."""
        words = fold(query).split()
        if not 0 < len(words) <= MAX_QUERY_WORDS:
            raise InvalidRequest(f"Search for 1 to {MAX_QUERY_WORDS} words.")
        patterns = [like_pattern(word) for word in words]
        matching = "FROM passages WHERE session_id = sessions.id" + HAS_WORD * len(words)
        where, values = _visible(user, {})

        def read(tx: Transaction) -> list[SearchMatch]:
            if (narrowed := narrowed_to(tx, words)) is None:
                return []
            among, ids = narrowed
            rows = tx.all(
                f"SELECT *, (SELECT MAX(seq_no) {matching}) AS hit FROM sessions "
                f"WHERE {where}{among}{_NOT_SCHEDULED} AND EXISTS (SELECT 1 {matching}) AND {_BY_RECENCY}",
                (*patterns, *values, *ids, *patterns, *before, limit),
            )
            return [
                SearchMatch(summary, row["hit"], excerpt(_hit_text(tx, row), words))
                for row, summary in with_pauses(zip(rows, self._summaries(tx, rows), strict=True))
            ]

        return await self._store.read(read)

    async def task(self, user: User, task_id: str) -> TaskSummary:
        where, values = _visible(user, {"tasks.id": task_id})
        if found := await self._tasks(where, values):
            return found[0]
        raise NotFound("There is no such task.")

    async def tasks(
        self,
        user: User,
        *,
        session_id: str | None = None,
        finished: bool | None = None,
        before: Cursor = NEWEST,
        limit: int = 50,
    ) -> list[TaskSummary]:
        """List tasks, last submitted first."""
        where, values = _visible(user, {"session_id": session_id})
        if finished is not None:
            where += f" AND finished_ms IS {'NOT NULL' if finished else 'NULL'}"
        return await self._tasks(
            f"{where} AND (tasks.created_ms, tasks.id) < (?, ?) "
            "ORDER BY tasks.created_ms DESC, tasks.id DESC LIMIT ?",
            (*values, *before, limit),
        )

    async def owners(self, limit: int) -> list[tuple[str, Role, int]]:
        """Return who has sessions, with their role and when they last used one, the latest first."""
        rows = await self._store.all(
            "SELECT owner, MAX(owner_role) AS role, MAX(updated_ms) AS used_ms FROM sessions "
            f"WHERE deleting = 0{_NOT_SCHEDULED} GROUP BY owner ORDER BY used_ms DESC LIMIT ?",
            (limit,),
        )
        return [(row["owner"], row["role"], row["used_ms"]) for row in rows]

    async def spent(self, owner: str | None, starts_ms: range) -> list[PeriodSpending]:
        """Return what one owner, or everyone, used in each of these periods."""
        return await self._store.read(lambda tx: spending.spent(tx, owner, starts_ms))

    async def _tasks(self, where: str, values: tuple[object, ...]) -> list[TaskSummary]:
        sql = f"{_TASKS} WHERE {where}"
        return await self._store.read(lambda tx: [_task_summary(tx, row) for row in tx.all(sql, values)])

    def _summaries(self, tx: Transaction, rows: list[Row]) -> list[SessionSummary]:
        if not (ids := [row["id"] for row in rows]):
            return []
        tasks, modes, last_seqs = next_tasks(tx, ids), chosen_modes(tx, ids), last_numbers(tx, ids)
        return [
            self._summary(tx, row, tasks.get(row["id"]), modes.get(row["id"]), last_seqs[row["id"]])
            for row in rows
        ]

    def _summary(
        self, tx: Transaction, row: Row, task: Row | None, mode: Mode | None, last_seq: int
    ) -> SessionSummary:
        usage = spending.usage_in(row)
        status: SessionStatus = "idle"
        if task is not None:
            usage += spending.used_so_far(tx, task)
            status = "waiting" if waits_for_a_person(tx, task["id"]) else task["status"]
        return SessionSummary(
            session=Session.from_row(row, self._config.home),
            mode=mode or self._config.section(ApprovalSettings).mode,
            status=status,
            task_id=None if task is None else task["id"],
            last_seq=last_seq,
            usage=usage,
        )


def _task_summary(tx: Transaction, row: Row) -> TaskSummary:
    waiting = row["status"] == "running" and waits_for_a_person(tx, row["id"])
    return TaskSummary(Task.from_row(row), row["name"], row["owner"], waiting, spending.used_so_far(tx, row))


def _visible(user: User, wanted: dict[str, str | None]) -> tuple[str, tuple[object, ...]]:
    """Return the condition for what the user may see and has the wanted values, and its parameters."""
    filters = {**wanted, "owner": None if user.is_operator else user.name}
    given = {column: value for column, value in filters.items() if value is not None}
    return "deleting = 0" + "".join(f" AND {column} = ?" for column in given), (*given.values(),)


def _hit_text(tx: Transaction, row: Row) -> str:
    return str(row["name"]) if row["hit"] == NAME_SEQ else text_of(event_at(tx, row["id"], row["hit"]))
