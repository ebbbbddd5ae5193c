"""Who has lost their access. Each function is one part of a larger transaction."""

from agentevolver.capability import OPERATOR, Forbidden
from agentevolver.store import Transaction

UNFINISHED_OF_USER = (
    "finished_ms IS NULL AND (submitter = ? OR session_id IN (SELECT id FROM sessions WHERE owner = ?))"
)
"""The tasks that a user asked for, and those that work in the user's name. Give the name twice."""


def bar(tx: Transaction, name: str) -> None:
    """Refuse a user's new tasks, and mark the unfinished ones so that no worker starts or resumes them."""
    _lock(tx, name)
    tx.execute("INSERT INTO barred_users (name) VALUES (?) ON CONFLICT DO NOTHING", (name,))
    tx.execute(
        f"UPDATE tasks SET cancel_requested = 1, remind_ms = 0 WHERE {UNFINISHED_OF_USER}", (name, name)
    )


def unbar(tx: Transaction, name: str) -> None:
    tx.execute("DELETE FROM barred_users WHERE name = ?", (name,))


def is_barred(tx: Transaction, name: str) -> bool:
    return tx.one("SELECT 1 FROM barred_users WHERE name = ?", (name,)) is not None


def barred_users(tx: Transaction) -> list[str]:
    return [row["name"] for row in tx.all("SELECT name FROM barred_users")]


def require_unbarred(tx: Transaction, name: str) -> None:
    """Refuse a task that was on its way when its sender was barred."""
    if name != OPERATOR.name:
        _lock(tx, name)
        if is_barred(tx, name):
            raise Forbidden(f"The token of {name} was revoked.")


def _lock(tx: Transaction, name: str) -> None:
    tx.lock(f"barring:{name}")
