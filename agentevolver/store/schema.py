"""Bringing a database up to this release."""

import re
from pathlib import Path

from agentevolver.capability import Unavailable

from .types import Transaction, now_ms

MIGRATIONS = Path(__file__).parent / "migrations"
_TEXT = re.compile(r"\b(PACKED )?TEXT\b")


def migrate(tx: Transaction) -> None:
    """Apply the missing migrations in order, or refuse a database that a newer release wrote."""
    tx.lock("migrations")
    tx.execute(
        "CREATE TABLE IF NOT EXISTS migrations (number BIGINT PRIMARY KEY, applied_ms BIGINT NOT NULL)"
    )
    applied = {row["number"] for row in tx.all("SELECT number FROM migrations")}
    known = {int(path.name[:4]): path for path in MIGRATIONS.glob("*.sql")}
    if unknown := applied - known.keys():
        raise Unavailable(
            f"This database was written by a newer AgentEvolver (it has migration {max(unknown)}). "
            "It was left untouched; upgrade to open it."
        )
    for number in sorted(known.keys() - applied):
        for statement in _statements(known[number].read_text(encoding="utf-8")):
            tx.execute(_TEXT.sub(tx.text_type, statement) if tx.text_type else statement)
        tx.execute("INSERT INTO migrations (number, applied_ms) VALUES (?, ?)", (number, now_ms()))


def _statements(script: str) -> list[str]:
    return [statement for statement in re.sub(r"--.*", "", script).split(";") if statement.strip()]
