"""What the catalogues are built from: the moves of the stacks, and each session's drafts and finds."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from agentevolver.event import stream_exists
from agentevolver.store import Row, Transaction, now_ms

from ..evidence import Verification
from ..types import CatalogueEntry, Contract, Key
from .versions import version_outline

MAX_FOUND = 12
MAX_WAITING = 500


class _Draft(NamedTuple):
    entry: CatalogueEntry
    generation: int
    void: bool
    """Its version was rolled back or rejected, or the component is locked."""
    verification: int
    """Its cases give the types of unannotated arguments, so one digest can have different entries."""


@dataclass(frozen=True, slots=True)
class SessionState:
    """What one session has of its own."""

    drafts: dict[Key, _Draft] = field(default_factory=dict)
    found: tuple[Key, ...] = ()
    any_waiting: bool = False
    """Whether anyone's version has passed and waits for review."""

    @property
    def stamp(self) -> object:
        """Equal for two sessions to which the same versions answer and are listed."""
        drafts = tuple((each.verification, each.generation, each.void) for each in self.drafts.values())
        return drafts, self.found


def moves_after(tx: Transaction, generation: int) -> list[tuple[CatalogueEntry, int]]:
    rows = tx.all(
        "SELECT versions.record, contract, pushed, popped, used_ms FROM stack JOIN versions USING (digest) "
        "JOIN verifications ON verifications.id = stack.verification "
        "JOIN components ON components.id = stack.component WHERE pushed > ? OR popped > ?",
        (generation, generation),
    )
    rows.sort(key=lambda row: row["pushed"])
    return [(_entry(row, row["pushed"], row["popped"]), row["used_ms"]) for row in rows]


def read_session(tx: Transaction, session_id: str | None) -> SessionState:
    any_waiting = tx.one("SELECT 1 FROM versions WHERE waits_for = 'promotion' LIMIT 1") is not None
    if session_id is None:
        return SessionState(any_waiting=any_waiting)
    rows = tx.all(
        "SELECT versions.record, contract, generation, void, locked, drafts.verification FROM drafts "
        "JOIN components ON components.id = drafts.component "
        "JOIN verifications ON verifications.id = drafts.verification JOIN versions USING (digest) "
        "WHERE stream = ? ORDER BY drafts.component",
        (session_id,),
    )
    found = tx.all(
        "SELECT component FROM found_components WHERE stream = ? ORDER BY found_ms DESC, component LIMIT ?",
        (session_id, MAX_FOUND),
    )
    drafts = [
        _Draft(_entry(row), row["generation"], bool(row["void"] or row["locked"]), row["verification"])
        for row in rows
    ]
    keys = tuple(Key.parse(row["component"]) for row in found)
    return SessionState({each.entry.key: each for each in drafts}, keys, any_waiting)


def waiting_entries(tx: Transaction, proposer: str) -> list[CatalogueEntry]:
    """Return a user's latest version of each component, of those that passed and wait for review."""
    rows = tx.all(
        "SELECT versions.record, contract FROM versions "
        "JOIN verifications ON verifications.id = verification "
        "WHERE proposer = ? AND waits_for = 'promotion' ORDER BY verification DESC LIMIT ?",
        (proposer, MAX_WAITING),
    )
    by_number = sorted(map(_entry, rows), key=lambda entry: entry.version)
    return [*{entry.key: entry for entry in by_number}.values()]


def adopt_draft(tx: Transaction, session_id: str, digest: str, generation: int) -> None:
    """Make a waiting version a draft of one more session, unless its component is locked or live."""
    tx.execute(
        "INSERT INTO drafts (stream, component, number, verification, generation) "
        "SELECT ?, component, number, verification, ? FROM versions "
        "JOIN components ON components.id = component "
        "WHERE digest = ? AND waits_for = 'promotion' AND locked = 0 "
        "AND NOT EXISTS (SELECT 1 FROM stack WHERE stack.component = components.id AND popped IS NULL) "
        "ON CONFLICT (stream, component) DO UPDATE SET number = excluded.number, void = 0, "
        "verification = excluded.verification, generation = excluded.generation",
        (session_id, generation, digest),
    )


def _entry(row: Row, pushed: int | None = None, popped: int | None = None) -> CatalogueEntry:
    version, contract = version_outline(row), Contract.model_validate_json(row["contract"])
    named = (version.key, version.version, version.digest)
    grants = version.grants
    effects = (version.mutates is not False or grants.sends_changes, grants, version.effect_free)
    return CatalogueEntry(
        *named, contract.description, contract.interface, *effects, pushed, popped, version.uses
    )


def void_drafts(tx: Transaction, key: Key, number: int) -> None:
    tx.execute("UPDATE drafts SET void = 1 WHERE component = ? AND number = ?", (key.id, number))


def save_draft(tx: Transaction, verification: Verification, generation: int, *, by_author: bool) -> bool:
    session_id, key = verification.author.session_id, verification.key
    # An operator's check of an old version must not displace what the author has written since.
    unless_older = "" if by_author else " WHERE drafts.number < excluded.number"
    return bool(
        tx.execute(
            "INSERT INTO drafts (stream, component, number, verification, generation) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (stream, component) DO UPDATE SET number = excluded.number, void = 0, "
            f"verification = excluded.verification, generation = excluded.generation{unless_older}",
            (session_id, key.id, verification.version, verification.verification_id, generation),
        )
    )


def save_found(tx: Transaction, session_id: str | None, keys: Iterable[Key]) -> None:
    for key in keys if stream_exists(tx, session_id) else ():
        tx.execute(
            "INSERT INTO found_components (stream, component, found_ms) VALUES (?, ?, ?) "
            "ON CONFLICT (stream, component) DO UPDATE SET found_ms = excluded.found_ms",
            (session_id, key.id, now_ms()),
        )
