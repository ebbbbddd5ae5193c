"""What other modules ask of this one's tables, inside a transaction of their own."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from agentevolver.store import Row, Transaction, now_ms, placeholders

# Only a session's first task is announced again, and it leads to the rest. Temporal takes 10,000 signals
# while one task runs, and reminders of a full queue would use them up in a night.
_DUE = (
    "SELECT id, session_id, cancel_requested FROM tasks WHERE finished_ms IS NULL AND remind_ms <= ? "
    "AND (remind_ms = 0 OR NOT EXISTS (SELECT 1 FROM tasks AS ahead WHERE ahead.finished_ms IS NULL "
    "AND ahead.session_id = tasks.session_id AND ahead.seq_no < tasks.seq_no))"
)


@dataclass(frozen=True, slots=True)
class TaskOrigin:
    """Where a task was submitted."""

    task_id: str
    session_id: str
    seq_no: int
    owner: str


@dataclass(frozen=True, slots=True)
class DueTask:
    """An unfinished task that a cluster's queue should be told of, or reminded of."""

    id: str
    session_id: str
    cancel_requested: bool


def chosen_workspaces(tx: Transaction) -> list[str]:
    """Return each folder that a session works in, except those made for one under the home."""
    rows = tx.all("SELECT DISTINCT workspace FROM sessions WHERE workspace IS NOT NULL")
    return [row["workspace"] for row in rows if os.path.isabs(row["workspace"])]


def has_sessions(tx: Transaction, owner: str) -> bool:
    return tx.one("SELECT 1 FROM sessions WHERE owner = ? LIMIT 1", (owner,)) is not None


def task_exists(tx: Transaction, task_id: str) -> bool:
    return tx.one("SELECT 1 FROM tasks WHERE id = ?", (task_id,)) is not None


def task_origins(tx: Transaction, task_ids: Sequence[str]) -> list[TaskOrigin]:
    """Return those of the oldest session first, and each session's in the order in which they run."""
    rows = tx.all(
        "SELECT tasks.id, session_id, seq_no, owner FROM tasks JOIN sessions ON sessions.id = session_id "
        f"WHERE tasks.id IN ({placeholders(task_ids)}) ORDER BY sessions.created_ms, seq_no",
        task_ids,
    )
    return [TaskOrigin(row["id"], row["session_id"], row["seq_no"], row["owner"]) for row in rows]


def next_task(tx: Transaction, session_id: str) -> Row | None:
    """Return the session's oldest unfinished task, which is the running one if there is one."""
    return tx.one(
        "SELECT * FROM tasks WHERE session_id = ? AND finished_ms IS NULL ORDER BY seq_no LIMIT 1",
        (session_id,),
    )


def next_tasks(tx: Transaction, session_ids: Sequence[str]) -> dict[str, Row]:
    """As `next_task`, for each of these sessions that has one."""
    rows = tx.all(
        "SELECT tasks.* FROM sessions JOIN tasks ON tasks.id = (SELECT id FROM tasks AS queued "
        "WHERE queued.session_id = sessions.id AND queued.finished_ms IS NULL "
        f"ORDER BY queued.seq_no LIMIT 1) WHERE sessions.id IN ({placeholders(session_ids)})",
        session_ids,
    )
    return {row["session_id"]: row for row in rows}


def due_tasks(tx: Transaction, limit: int) -> list[DueTask]:
    """Return the tasks that have been due for longest."""
    return _due(tx.all(f"{_DUE} ORDER BY remind_ms LIMIT ?", (now_ms(), limit)))


def due_tasks_in(tx: Transaction, session_ids: Sequence[str]) -> list[DueTask]:
    return _due(tx.all(f"{_DUE} AND session_id IN ({placeholders(session_ids)})", (now_ms(), *session_ids)))


def postpone_reminders(tx: Transaction, tasks: Sequence[DueTask], delay_ms: int) -> None:
    """Make these due again after a delay. One that has been cancelled meanwhile stays due."""
    for task in sorted(tasks, key=lambda task: task.id):  # Sorted, so that two nodes cannot deadlock.
        tx.execute(
            "UPDATE tasks SET remind_ms = ? WHERE id = ? AND cancel_requested = ?",
            (now_ms() + delay_ms, task.id, int(task.cancel_requested)),
        )


def advance_turn(tx: Transaction, task_id: str, turn: int) -> bool:
    """Record the queue's latest turn at a task. Return `False` if a later one came first."""
    return bool(tx.execute("UPDATE tasks SET turn = ? WHERE id = ? AND turn <= ?", (turn, task_id, turn)))


def _due(rows: Sequence[Row]) -> list[DueTask]:
    return [DueTask(row["id"], row["session_id"], bool(row["cancel_requested"])) for row in rows]
