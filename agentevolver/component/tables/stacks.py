"""The stacks of promoted versions, and the history of their moves."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentevolver.store import Transaction, now_ms, placeholders

from ..types import Contract, HistoryEntry, Key


@dataclass(frozen=True, slots=True)
class StackedVersion:
    """One version on a component's stack."""

    pushed: int
    version: int
    digest: str
    verification: int
    calls: int
    """Since it went live."""


def latest_generation(tx: Transaction) -> int:
    (row,) = tx.all("SELECT COALESCE(MAX(generation), 0) AS generation FROM component_history")
    return int(row["generation"])


def read_stack(tx: Transaction, key: Key) -> list[StackedVersion]:
    """Return the stack, with the live version last."""
    rows = tx.all(
        "SELECT pushed, number, digest, stack.verification, calls FROM stack JOIN versions USING (digest) "
        "WHERE stack.component = ? AND popped IS NULL ORDER BY pushed",
        (key.id,),
    )
    return [
        StackedVersion(row["pushed"], row["number"], row["digest"], row["verification"], row["calls"])
        for row in rows
    ]


def live_digest(tx: Transaction, key: Key) -> str | None:
    stack = read_stack(tx, key)
    return stack[-1].digest if stack else None


def append_history(tx: Transaction, key: Key, entry: HistoryEntry) -> None:
    tx.execute(
        "INSERT INTO component_history (generation, component, record) VALUES (?, ?, ?)",
        (entry.generation, key.id, entry.model_dump_json()),
    )
    tx.execute("UPDATE components SET used_ms = ? WHERE id = ?", (now_ms(), key.id))


def read_history(tx: Transaction, key: Key, before_generation: int, limit: int) -> list[HistoryEntry]:
    """Return a component's moves, newest first."""
    rows = tx.all(
        "SELECT record FROM component_history WHERE component = ? AND generation < ? "
        "ORDER BY generation DESC LIMIT ?",
        (key.id, before_generation, limit),
    )
    return [HistoryEntry.model_validate_json(row["record"]) for row in rows]


def last_rollback(tx: Transaction, key: Key, digest: str) -> HistoryEntry | None:
    """Return the move that took a version off the stack, unless it is on the stack or never was."""
    rows = tx.all(
        "SELECT popped FROM stack WHERE component = ? AND digest = ? ORDER BY pushed", (key.id, digest)
    )
    popped = [row["popped"] for row in rows]
    return read_history(tx, key, max(popped) + 1, 1)[0] if popped and None not in popped else None


def push_version(tx: Transaction, key: Key, digest: str, generation: int) -> None:
    """Put a version on the stack, with its latest verification."""
    tx.execute(
        "INSERT INTO stack (pushed, component, digest, verification) "
        "VALUES (?, ?, ?, (SELECT verification FROM versions WHERE digest = ?))",
        (generation, key.id, digest, digest),
    )


def pop_version(tx: Transaction, stacked: StackedVersion, generation: int) -> None:
    tx.execute("UPDATE stack SET popped = ? WHERE pushed = ?", (generation, stacked.pushed))


def promoted_versions(tx: Transaction, key: Key) -> list[tuple[str, bool]]:
    """Return the digest of each promotion, oldest first, and whether it was rolled back."""
    rows = tx.all("SELECT digest, popped FROM stack WHERE component = ? ORDER BY pushed", (key.id,))
    return [(row["digest"], row["popped"] is not None) for row in rows]


def stacked_contracts(tx: Transaction, ids: Sequence[str]) -> list[tuple[Key, Contract]]:
    """Return the contract of every version on the stacks of these components."""
    rows = tx.all(
        "SELECT component, contract FROM stack JOIN verifications ON verifications.id = verification "
        f"WHERE popped IS NULL AND component IN ({placeholders(ids)})",
        ids,
    )
    return [(Key.parse(row["component"]), Contract.model_validate_json(row["contract"])) for row in rows]
