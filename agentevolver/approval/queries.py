"""What other modules ask of this one's tables, inside a transaction of their own."""

from collections.abc import Sequence

from agentevolver.store import Transaction, placeholders

from .types import Mode


def chosen_modes(tx: Transaction, session_ids: Sequence[str]) -> dict[str, Mode]:
    """Return the mode of each of these sessions that has one of its own."""
    rows = tx.all(
        f"SELECT stream, mode FROM modes WHERE stream IN ({placeholders(session_ids)})", session_ids
    )
    return {row["stream"]: row["mode"] for row in rows}


def waits_for_a_person(tx: Transaction, task_id: str) -> bool:
    return tx.one("SELECT 1 FROM approvals WHERE task_id = ? AND answer IS NULL", (task_id,)) is not None


def has_open_request(tx: Transaction, task_id: str) -> bool:
    """Whether the task has asked a person something and has not taken the answer yet."""
    return tx.one("SELECT 1 FROM approvals WHERE task_id = ? AND taken_by IS NULL", (task_id,)) is not None
