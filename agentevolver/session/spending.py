"""What a conversation cost, for lists. A finished task's is in rows, and a running one's in the log.

Caps and reports are the meter's, which also counts what is done outside the conversation.
"""

from pydantic import BaseModel

from agentevolver.agent import CompactionCompleted, MessageCompleted, MessageDiscarded
from agentevolver.capability import User
from agentevolver.event import find_events
from agentevolver.meter import (
    TOKEN_COLUMNS,
    Account,
    Charge,
    Selection,
    add_charge,
    count_task,
    spent_over_time,
)
from agentevolver.model import Usage
from agentevolver.store import Row, Transaction, now_ms

from .types import PeriodSpending, Task

UNMETERED = "finished_ms IS NULL AND unmetered = 1"


class _Metered(BaseModel, defer_build=True):
    """The one field of a reply that matters here. A preview keeps it too."""

    usage: Usage = Usage()


def usage_in(row: Row) -> Usage:
    return Usage(**{column: int(row[column]) for column in TOKEN_COLUMNS}, cost_usd=row["cost_usd"])


def charge(tx: Transaction, task: Task, usage: Usage) -> None:
    """Add what a task that is ending used to its own row and its session's."""
    used = {column: getattr(usage, column) for column in TOKEN_COLUMNS}
    if usage.cost_usd is not None:
        used["cost_usd"] = usage.cost_usd
    sums = ", ".join(f"{column} = COALESCE({column}, 0) + ?" for column in used)
    tx.execute(f"UPDATE tasks SET {sums} WHERE id = ?", (*used.values(), task.id))
    (session,) = tx.all(
        f"UPDATE sessions SET {sums}, updated_ms = ? WHERE id = ? RETURNING owner",
        (*used.values(), now_ms(), task.session_id),
    )
    count_task(tx, session["owner"])


def used_so_far(tx: Transaction, task: Row) -> Usage:
    """Return what a task has used, given its row."""
    if task["status"] != "running":
        return usage_in(task)
    metered = [MessageCompleted.type, MessageDiscarded.type, CompactionCompleted.type]
    replies = find_events(tx, task["session_id"], metered, after_seq=task["seq_no"], task_id=task["id"])
    return sum((_Metered.model_validate_json(reply.payload_json).usage for reply in replies), Usage())


def meter_earlier_replies(tx: Transaction) -> None:
    """Charge for the replies of the tasks that were running when the home gained its meter."""
    for task in tx.all(f"UPDATE tasks SET unmetered = 0 WHERE {UNMETERED} RETURNING *"):
        (session,) = tx.all("SELECT owner FROM sessions WHERE id = ?", (task["session_id"],))
        account = Account(User(session["owner"]), "task", task["id"], task["agent"])
        if (usage := used_so_far(tx, task)) != Usage():
            add_charge(tx, Charge(account, task["model"] or "", usage))


def spent(tx: Transaction, owner: str | None, starts_ms: range) -> list[PeriodSpending]:
    """Return each of these periods, for one owner or for all."""
    (running,) = tx.all(
        "SELECT COUNT(*) AS tasks FROM tasks JOIN sessions ON sessions.id = session_id "
        "WHERE finished_ms IS NULL AND status = 'running' AND owner = COALESCE(?, owner)",
        (owner,),
    )
    periods = zip(starts_ms, spent_over_time(tx, Selection(owner=owner), starts_ms), strict=True)
    return [
        PeriodSpending(start_ms, ended + running["tasks"] * (start_ms == starts_ms[-1]), each.usage)
        for start_ms, (ended, each) in periods
    ]
