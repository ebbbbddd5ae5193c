"""The full-text index of names, requests, answers and scripts, each as the log has it: redacted.

The index finds the passages that have every run of three characters in a query's words. `LIKE` then decides,
so both databases give the same answers.
"""

from collections.abc import Iterable, Sequence

from agentevolver.agent import TaskCompleted, TaskSteered, TaskSubmitted
from agentevolver.capability import NotFound
from agentevolver.event import Event, Log, find_events, read_whole
from agentevolver.store import Transaction, placeholders
from agentevolver.tool import ToolStarted

from .search_text import MAX_PASSAGE_CHARS, fold, text_of

NAME_SEQ = 1
"""A session's present name is filed under its first event."""
HAS_WORD = " AND folded LIKE ? ESCAPE '!'"
MAX_CALLS_READ = 500
"""A task's scripts are looked for among this many of its last calls."""
MAX_CANDIDATES = 1000
SESSIONS_PER_BATCH = 50

_SAID = (TaskSubmitted.type, TaskSteered.type, TaskCompleted.type)


def file_passage(
    tx: Transaction, session_id: str, seq_no: int, text: str, task_id: str | None = None
) -> None:
    tx.execute(
        "INSERT INTO passages (session_id, seq_no, folded, task_id) VALUES (?, ?, ?, ?) ON CONFLICT "
        "(session_id, seq_no) DO UPDATE SET folded = excluded.folded, task_id = excluded.task_id",
        (session_id, seq_no, fold(text[:MAX_PASSAGE_CHARS]), task_id),
    )


def file_event(tx: Transaction, event: Event) -> None:
    """Make a request or an answer searchable."""
    file_passage(tx, event.stream, event.seq_no, text_of(event), event.task_id)


def file_scripts(tx: Transaction, session_id: str, task_id: str, after_seq: int) -> None:
    """Make searchable what a task and its sub-agents ran."""
    calls = find_events(
        tx,
        session_id,
        [ToolStarted.type],
        after_seq=after_seq,
        task_id=task_id,
        newest_first=True,
        limit=MAX_CALLS_READ,
    )
    _file_calls(tx, reversed(calls))


def _file_calls(tx: Transaction, calls: Iterable[Event]) -> None:
    """A script that a task repeats is filed once, where it last ran."""
    for (task_id, script), call in {(each.task_id, text_of(each)): each for each in calls}.items():
        if script:
            file_passage(tx, call.stream, call.seq_no, script, task_id)


def copy_passages(tx: Transaction, origin_id: str, session_id: str, last_seq: int) -> None:
    """Give a fork its origin's passages up to `last_seq`, except the name, and its hidden tasks."""
    tx.execute(
        "INSERT INTO passages (session_id, seq_no, folded, task_id) SELECT CAST(? AS TEXT), seq_no, folded, "
        "task_id FROM passages WHERE session_id = ? AND seq_no > ? AND seq_no <= ?",
        (session_id, origin_id, NAME_SEQ, last_seq),
    )
    tx.execute(
        "INSERT INTO unindexed_sessions SELECT CAST(? AS TEXT) FROM unindexed_sessions WHERE session_id = ?",
        (session_id, origin_id),
    )
    tx.execute(
        "INSERT INTO hidden_tasks SELECT CAST(? AS TEXT), task_id FROM hidden_tasks WHERE session_id = ?",
        (session_id, origin_id),
    )


def hide_tasks(tx: Transaction, session_id: str, task_ids: Iterable[str]) -> None:
    """Keep these tasks from `search_sessions` in one session, and so from its sub-agents, code and forks."""
    for task_id in task_ids:
        tx.execute("INSERT INTO hidden_tasks VALUES (?, ?) ON CONFLICT DO NOTHING", (session_id, task_id))


def event_at(tx: Transaction, session_id: str, seq_no: int) -> Event:
    (event,) = read_whole(tx, session_id, seq_no - 1, seq_no + 1)
    return event


def narrowed_to(tx: Transaction, words: Sequence[str]) -> tuple[str, list[str]] | None:
    """Return a condition for the sessions that may have these words, and its values. `None` if none has.

    The condition is empty for words that are too short for the index, or so common that reading the latest
    sessions is the quicker way to a page of them.
    """
    trigrams = sorted({word[at : at + 3] for word in words for at in range(len(word) - 2)})
    if not trigrams:
        return "", []
    if tx.dialect == "SQLite":
        rows = tx.all(
            "SELECT session_id FROM passage_index JOIN passages ON number = passage_index.rowid "
            "WHERE passage_index MATCH ? LIMIT ?",
            (" ".join('"' + each.replace('"', '""') + '"' for each in trigrams), MAX_CANDIDATES),
        )
    else:
        wanted = " || ".join(["trigrams_of(?)"] * len(words))
        rows = tx.all(
            # Apart from the limit, or the planner would hope to reach it sooner without the index.
            "WITH found AS MATERIALIZED "
            f"(SELECT session_id FROM passages WHERE trigrams_of(folded) @> ({wanted})) "
            "SELECT session_id FROM found LIMIT ?",
            (*words, MAX_CANDIDATES),
        )
    if len(rows) == MAX_CANDIDATES:
        return "", []
    ids = sorted({row["session_id"] for row in rows})
    return (f" AND sessions.id IN ({placeholders(ids)})", ids) if ids else None


async def index_earlier_sessions(log: Log) -> bool:
    """Index some of the sessions that an earlier release stored. Return whether there may be more."""

    def write(tx: Transaction, session_ids: list[str]) -> None:
        for session_id in session_ids:
            try:
                log.hold(tx, session_id)
            except NotFound:
                continue
            if tx.execute("DELETE FROM unindexed_sessions WHERE session_id = ?", (session_id,)):
                _index_from_log(tx, session_id)

    rows = await log.store.all(
        "SELECT session_id FROM unindexed_sessions ORDER BY session_id LIMIT ?", (SESSIONS_PER_BATCH,)
    )
    if rows:
        await log.store.write(lambda tx: write(tx, [row["session_id"] for row in rows]))
    return len(rows) == SESSIONS_PER_BATCH


def _index_from_log(tx: Transaction, session_id: str) -> None:
    (session,) = tx.all("SELECT name FROM sessions WHERE id = ?", (session_id,))
    file_passage(tx, session_id, NAME_SEQ, session["name"])
    for event in find_events(tx, session_id, _SAID):
        if event.branch is None:
            file_event(tx, event_at(tx, session_id, event.seq_no) if event.truncated else event)
    _file_calls(tx, find_events(tx, session_id, [ToolStarted.type]))
