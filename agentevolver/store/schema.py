"""Bringing a database up to this release, with each module's migrations."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from agentevolver.capability import Unavailable
from agentevolver.discovery import ModuleError, start_order

from .types import Dialect, Transaction, now_ms

logger = logging.getLogger(__name__)

FORMAT = 10
"""Release 0.1.0 kept migrations 1 to 9 in `migrations`. With this one there, it refuses the database."""

_FILE_NAME = re.compile(r"(\d{4})_\w+\.sql")
_RELEASED_AS = re.compile(r"^-- In 0\.1\.0: migration (\d)\.$", re.MULTILINE)
_ONLY_ON = re.compile(r"^-- Only on (SQLite|PostgreSQL):$", re.MULTILINE)
_STATEMENT = re.compile(r"CREATE TRIGGER\b.*?^END\b|[^;\s][^;]*", re.MULTILINE | re.DOTALL)
_TEXT = re.compile(r"\b(PACKED )?TEXT\b")


@dataclass(frozen=True, slots=True)
class Migration:
    module: str
    number: int
    script: str

    @property
    def released_as(self) -> int | None:
        """The migration of 0.1.0 that did the same, when all modules shared one sequence."""
        found = _RELEASED_AS.search(self.script)
        return int(found[1]) if found else None

    def statements(self, dialect: Dialect) -> list[str]:
        """Return those for every database, and then those below a line such as `-- Only on SQLite:`."""
        common, *parts = _ONLY_ON.split(self.script)
        own = [part for name, part in zip(parts[::2], parts[1::2], strict=True) if name == dialect]
        return _STATEMENT.findall(re.sub(r"--.*", "", ";".join([common, *own])))


@cache
def migrations() -> tuple[Migration, ...]:
    """Return every migration, in an order that makes each table before any that refers to it."""
    return tuple(
        migration
        for module in start_order()
        for migration in read_migrations(module.name, module.folder / "migrations")
    )


class BeingMigrated(Exception):
    """Another node has the turn."""


def migrate(tx: Transaction) -> None:
    """Apply the missing migrations, or refuse a database that a newer release wrote."""
    if not tx.try_lock("migrations"):
        raise BeingMigrated
    tx.execute(
        "CREATE TABLE IF NOT EXISTS migrations (number BIGINT PRIMARY KEY, applied_ms BIGINT NOT NULL)"
    )
    tx.execute(
        "CREATE TABLE IF NOT EXISTS module_migrations (module TEXT NOT NULL, "
        "number BIGINT NOT NULL, applied_ms BIGINT NOT NULL, PRIMARY KEY (module, number))"
    )
    formats = {row["number"] for row in tx.all("SELECT number FROM migrations")}
    applied = {(row["module"], row["number"]) for row in tx.all("SELECT * FROM module_migrations")}
    if newer := newer_migration(formats, applied):
        raise Unavailable(
            f"This database was written by a newer AgentEvolver (it has {newer}). "
            "It was left untouched; upgrade to open it."
        )
    for module in sorted({module for module, _ in applied} - {each.name for each in start_order()}):
        logger.warning("The database has tables of the module %s, which is gone. They are kept.", module)
    for migration in migrations():
        if (migration.module, migration.number) in applied:
            continue
        if migration.released_as not in formats:
            _apply(tx, migration)
        tx.execute(
            "INSERT INTO module_migrations VALUES (?, ?, ?)", (migration.module, migration.number, now_ms())
        )
    if FORMAT not in formats:
        tx.execute("INSERT INTO migrations VALUES (?, ?)", (FORMAT, now_ms()))


def add_tables(tx: Transaction, wanted: Iterable[Migration]) -> None:
    """Apply the missing ones among migrations from outside this package, such as a plugin's."""
    tx.lock("migrations")
    applied = {(each.module, each.number) for each in added_migrations(tx)}
    given = {(each.module, each.number): each for each in wanted}
    modules = {module for module, _ in given}
    if newer := [number for module, number in applied - given.keys() if module in modules]:
        raise Unavailable(f"A newer version wrote its tables (they have migration {max(newer)}). Upgrade it.")
    for key, migration in given.items():
        if key not in applied:
            _apply(tx, migration)
            tx.execute("INSERT INTO added_migrations VALUES (?, ?, ?)", (*key, migration.script))


def added_migrations(tx: Transaction) -> list[Migration]:
    rows = tx.all("SELECT * FROM added_migrations ORDER BY module, number")
    return [Migration(row["module"], row["number"], row["script"]) for row in rows]


def _apply(tx: Transaction, migration: Migration) -> None:
    for statement in migration.statements(tx.dialect):
        tx.execute(_TEXT.sub(tx.text_type, statement) if tx.text_type else statement)


def newer_migration(formats: Iterable[int], applied: Iterable[tuple[str, int]]) -> str | None:
    """Name a migration that a database has and this release lacks. Those of an absent module do not count."""
    if (latest := max(formats, default=0)) > FORMAT:
        return f"migration {latest}"
    known = {(each.module, each.number) for each in migrations()}
    present = {module.name for module in start_order()}
    unknown = (each for each in sorted(applied) if each[0] in present and each not in known)
    return next((f"migration {number} of {module}" for module, number in unknown), None)


def read_migrations(module: str, folder: Path) -> Iterator[Migration]:
    files = sorted(folder.glob("*.[sS][qQ][lL]"))
    for number, file in enumerate(files, 1):
        named = _FILE_NAME.fullmatch(file.name)
        if named is None or int(named[1]) != number:
            raise ModuleError(
                f"{module}/{folder.name}/{file.name} should be named {number:04}_<what>.sql. "
                "A module numbers its migrations from 0001, with no gap and no number twice."
            )
        yield Migration(module, number, file.read_text(encoding="utf-8"))
