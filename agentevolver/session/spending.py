"""Tokens and cost. A finished task's are summed into rows; a running one's are read from the log."""

from collections import defaultdict

from pydantic import BaseModel

from agentevolver.agent import CompactionCompleted, MessageCompleted
from agentevolver.event import find_events
from agentevolver.model import Usage
from agentevolver.store import Row, Transaction, now_ms

from .types import PeriodSpending, Task

PERIOD_MS = 15 * 60 * 1000
"""The period by which spending is summed. Midnight falls on a quarter of an hour in every time zone."""

_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


class _Metered(BaseModel, defer_build=True):
    """The one field of a reply that matters here. A preview keeps it too."""

    usage: Usage


def usage_in(row: Row) -> Usage:
    return Usage(**{column: int(row[column]) for column in _TOKENS}, cost_usd=row["cost_usd"])


def charge(tx: Transaction, task: Task, usage: Usage) -> None:
    """Add what a task that is ending used to its own row, its session's and its owner's."""
    sums, used = _additions(usage)
    tx.execute(f"UPDATE tasks SET {sums} WHERE id = ?", (*used, task.id))
    (session,) = tx.all(
        f"UPDATE sessions SET {sums}, updated_ms = ? WHERE id = ? RETURNING owner",
        (*used, now_ms(), task.session_id),
    )
    charge_user(tx, session["owner"], usage, tasks=1)


def charge_user(tx: Transaction, owner: str, usage: Usage, tasks: int = 0) -> None:
    """Count tokens towards a user's daily cap, whether or not a task used them."""
    sums, used = _additions(usage)
    place = (now_ms() // PERIOD_MS * PERIOD_MS, owner)
    tx.execute("INSERT INTO spending (period_ms, owner) VALUES (?, ?) ON CONFLICT DO NOTHING", place)
    tx.execute(
        f"UPDATE spending SET {sums}, tasks = tasks + ? WHERE period_ms = ? AND owner = ?",
        (*used, tasks, *place),
    )


def _additions(usage: Usage) -> tuple[str, list[float]]:
    used = {column: getattr(usage, column) for column in _TOKENS}
    if usage.cost_usd is not None:
        used["cost_usd"] = usage.cost_usd
    return ", ".join(f"{column} = COALESCE({column}, 0) + ?" for column in used), [*used.values()]


def used_so_far(tx: Transaction, task: Row) -> Usage:
    """Return what a task has used, given its row."""
    if task["status"] != "running":
        return usage_in(task)
    metered = [MessageCompleted.type, CompactionCompleted.type]
    replies = find_events(tx, task["session_id"], metered, after_seq=task["seq_no"], task_id=task["id"])
    return sum((_Metered.model_validate_json(reply.payload_json).usage for reply in replies), Usage())


def spent(tx: Transaction, owner: str | None, since_ms: int, step_ms: int) -> list[PeriodSpending]:
    """Return each period of `step_ms` from `since_ms` to now, for one owner or for all."""
    own, name = ("", ()) if owner is None else ("AND owner = ?", (owner,))
    present = (now_ms() - since_ms) // step_ms
    counts: defaultdict[int, int] = defaultdict(int)
    usages: defaultdict[int, Usage] = defaultdict(Usage)
    sums = ", ".join(f"SUM({column}) AS {column}" for column in ("tasks", *_TOKENS, "cost_usd"))
    for row in tx.all(
        f"SELECT period_ms, {sums} FROM spending WHERE period_ms >= ? {own} GROUP BY period_ms",
        (since_ms, *name),
    ):
        step = (row["period_ms"] - since_ms) // step_ms
        counts[step] += int(row["tasks"])
        usages[step] += usage_in(row)
    for task in tx.all(
        "SELECT tasks.* FROM tasks JOIN sessions ON sessions.id = session_id "
        f"WHERE finished_ms IS NULL AND status = 'running' {own}",
        name,
    ):
        counts[present] += 1
        usages[present] += used_so_far(tx, task)
    return [
        PeriodSpending(since_ms + step * step_ms, counts[step], usages[step]) for step in range(present + 1)
    ]
