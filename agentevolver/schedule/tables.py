"""Reading and changing schedules and runs. Each function is one part of a larger transaction.

Whoever changes a schedule, its runs or its outbox first takes `locked`.
"""

import base64

from agentevolver.capability import Conflict, NotFound, User
from agentevolver.store import Transaction, new_id, now_ms

from .types import Cause, OutboxKind, Run, RunStatus, Schedule

MAX_RESULT_CHARS = 1000
TRIGGERS_KEPT_MS = 7 * 86_400_000
REVOKED = "Its owner's token was revoked."


def find(tx: Transaction, schedule_id: str, user: User | None = None) -> Schedule:
    """Return a schedule. Given a `user` who may not see it, it is `NotFound` like any other."""
    row = tx.one("SELECT * FROM schedules WHERE id = ? AND deleting = 0", (schedule_id,))
    if row is None or not (user is None or user.is_operator or row["owner"] == user.name):
        raise NotFound("There is no such schedule.")
    return Schedule.from_row(row)


def locked(tx: Transaction, schedule_id: str, user: User | None = None) -> Schedule:
    tx.lock(f"schedule:{schedule_id}")
    return find(tx, schedule_id, user)


def has_schedules(tx: Transaction, owner: str) -> bool:
    return tx.one("SELECT 1 FROM schedules WHERE owner = ? LIMIT 1", (owner,)) is not None


def require_free_name(tx: Transaction, owner: str, name: str) -> None:
    """People refer to a schedule by its name, and a second of one name is mostly the same work twice."""
    if tx.one("SELECT 1 FROM schedules WHERE owner = ? AND name = ? AND deleting = 0", (owner, name)):
        raise Conflict(
            f"There is already a schedule named {name!r}. Choose another name, or change that one."
        )


def change(tx: Transaction, schedule_id: str, **columns: object) -> None:
    _update(tx, "schedules", schedule_id, columns)


def pause(tx: Transaction, schedule_id: str, reason: str) -> None:
    """Stop the times, and skip the runs that have not started. One that has goes on."""
    change(tx, schedule_id, paused=reason, next_ms=None)
    for run in open_runs(tx, schedule_id):
        if run.task_id is None:
            close_run(tx, run.id, "skipped", reason)


def revoke(tx: Transaction, schedule_id: str) -> None:
    pause(tx, schedule_id, REVOKED)
    change(tx, schedule_id, revoked=1)


def find_run(tx: Transaction, run_id: str) -> Run:
    if (row := tx.one("SELECT * FROM schedule_runs WHERE id = ?", (run_id,))) is None:
        raise NotFound("That run is no longer kept.")
    return Run.from_row(row)


def open_runs(tx: Transaction, schedule_id: str) -> list[Run]:
    """Return the run that is going, if one is, and then those that wait for it."""
    sql = "SELECT * FROM schedule_runs WHERE schedule_id = ? AND status = 'running' ORDER BY number"
    return [Run.from_row(row) for row in tx.all(sql, (schedule_id,))]


def add_run(
    tx: Transaction,
    schedule_id: str,
    cause: Cause,
    due_ms: int,
    status: RunStatus = "running",
    result: str = "",
    *,
    due_count: int = 1,
    body: bytes | None = None,
) -> str:
    run_id = new_id("r")
    (counted,) = tx.all(
        "UPDATE schedules SET last_number = last_number + 1 WHERE id = ? RETURNING last_number",
        (schedule_id,),
    )
    tx.execute(
        "INSERT INTO schedule_runs (id, schedule_id, number, cause, due_ms, due_count, status, result) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (run_id, schedule_id, counted["last_number"], cause, due_ms, due_count, status, result),
    )
    if body is not None:
        tx.execute("INSERT INTO schedule_bodies VALUES (?, ?)", (run_id, base64.b64encode(body).decode()))
    return run_id


def body_of(tx: Transaction, run_id: str) -> bytes | None:
    row = tx.one("SELECT body FROM schedule_bodies WHERE run_id = ?", (run_id,))
    return None if row is None else base64.b64decode(row["body"])


def change_run(tx: Transaction, run_id: str, **columns: object) -> None:
    """Note that a run has started or gone further, and so no longer needs its body."""
    _update(tx, "schedule_runs", run_id, columns)
    tx.execute("DELETE FROM schedule_bodies WHERE run_id = ?", (run_id,))


def close_run(tx: Transaction, run_id: str, status: RunStatus, result: str, **columns: object) -> None:
    change_run(tx, run_id, status=status, result=storable(result), finished_ms=now_ms(), **columns)


def earlier_run(tx: Transaction, schedule_id: str, key: str | None) -> str | None:
    sql = "SELECT run_id FROM schedule_triggers WHERE schedule_id = ? AND trigger_key = ?"
    row = tx.one(sql, (schedule_id, key)) if key else None
    return None if row is None else str(row["run_id"])


def remember_trigger(tx: Transaction, schedule_id: str, key: str | None, run_id: str) -> None:
    if key:
        tx.execute("DELETE FROM schedule_triggers WHERE created_ms < ?", (now_ms() - TRIGGERS_KEPT_MS,))
        tx.execute("INSERT INTO schedule_triggers VALUES (?, ?, ?, ?)", (schedule_id, key, run_id, now_ms()))


def post(tx: Transaction, run: Run, kind: OutboxKind, content: str, about: str = "") -> None:
    """Put something in the outbox, unless it is there. `about` tells a run's several requests apart."""
    tx.execute(
        "INSERT INTO schedule_outbox (id, schedule_id, run_id, kind, content, next_ms) "
        "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        (f"{run.id}_{about or kind}", run.schedule_id, run.id, kind, content, now_ms()),
    )


def storable(text: str) -> str:
    """Return the start of a text, without what PostgreSQL cannot hold."""
    shown = text if len(text) <= MAX_RESULT_CHARS else f"{text[:MAX_RESULT_CHARS]}…"
    return shown.replace("\0", "\ufffd").encode(errors="replace").decode()


def _update(tx: Transaction, table: str, row_id: str, columns: dict[str, object]) -> None:
    assignments = ", ".join(f"{name} = ?" for name in columns)
    tx.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", (*columns.values(), row_id))
