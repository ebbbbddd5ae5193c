"""Going live and coming back. Each move is one transaction, and runs nothing."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from agentevolver.capability import AgentEvolverError, Conflict, NotVerified
from agentevolver.event import Log, timestamp
from agentevolver.store import Transaction, now_ms

from . import casebook
from .canonical import counted
from .events import ExtensionPromoted, ExtensionRolledBack, announce
from .ledger import Ledger, component_row, latest_verification, version_row
from .names import clash
from .types import Author, HistoryEntry, Key, Verification, VersionRef

_ADVICE = {
    "failed": "failed the gate",
    "disputed": "is disputed. Settle each of the examiner's cases first",
    "needs_grant": "has not been checked, because it waits for a grant",
}


@dataclass(frozen=True, slots=True)
class Rung:
    """One version on a component's stack."""

    pushed: int
    version: int
    digest: str
    verification: int


def generation(tx: Transaction) -> int:
    (row,) = tx.all("SELECT COALESCE(MAX(generation), 0) AS generation FROM component_history")
    return int(row["generation"])


def rungs(tx: Transaction, key: Key) -> list[Rung]:
    """Return the stack, with the live version last."""
    rows = tx.all(
        "SELECT pushed, number, digest, stack.verification FROM stack JOIN versions USING (digest) "
        "WHERE stack.component = ? AND popped IS NULL ORDER BY pushed",
        (key.id,),
    )
    return [Rung(row["pushed"], row["number"], row["digest"], row["verification"]) for row in rows]


def live_digest(tx: Transaction, key: Key) -> str | None:
    stack = rungs(tx, key)
    return stack[-1].digest if stack else None


def obstacle(tx: Transaction, key: Key, digest: str) -> AgentEvolverError | None:
    """Return why a version that is not live may not be promoted. `details["stale"]` says to verify it."""
    version = version_row(tx, key, digest)
    label = f"Version {version['number']} of the {key}"
    if version["rejection"] is not None:
        return NotVerified(f"{label} was rejected. Verify it again to reopen it.")
    row = latest_verification(tx, digest)
    if row is None:
        return NotVerified(f"{label} has not been through the gate. Verify it.", stale=True)
    verification = Verification.model_validate_json(row["record"])
    live = live_digest(tx, key)
    moved = verification.base != live
    if verification.verdict != "passed":
        return NotVerified(f"{label} {_ADVICE[verification.verdict]}.", stale=moved)
    if moved:
        return Conflict(
            f"{label} was checked against a version that is no longer live. Verify it again.",
            live=live,
            stale=True,
        )
    if unmet := casebook.in_force(tx, key, verification.contract) - json.loads(row["statuses"]).keys():
        return NotVerified(f"{label} has not met {counted(len(unmet), 'newer case')}. Verify it.", stale=True)
    if verification.contract and (taken := clash(tx, key, verification.contract)):
        return Conflict(f"{label} {taken}. Withdraw that, or propose this under another name.")
    return None


class Stacks:
    def __init__(self, ledger: Ledger, log: Log) -> None:
        self._ledger = ledger
        self._log = log

    async def promote(self, key: Key, digest: str, by: str) -> VersionRef:
        return await self._ledger.change(lambda tx: self.push(tx, key, digest, by))

    async def roll_back(
        self, key: Key, by: str, *, to: str | None = None, expected_live: str | None = None, reason: str = ""
    ) -> HistoryEntry:
        def write(tx: Transaction) -> HistoryEntry:
            stack = _as_expected(tx, key, expected_live)
            lower = [place for place, rung in enumerate(stack[:-1], 1) if rung.digest == to]
            if to is not None and not lower:
                raise Conflict(f"That version is not below the live one on the stack of the {key}.")
            return self.pop(tx, key, stack, lower[-1] if lower else len(stack) - 1, by, reason)

        return await self._ledger.change(write)

    async def withdraw(
        self, key: Key, by: str, *, expected_live: str | None = None, reason: str = ""
    ) -> HistoryEntry:
        return await self._ledger.change(
            lambda tx: self.pop(tx, key, _as_expected(tx, key, expected_live), 0, by, reason)
        )

    def push(self, tx: Transaction, key: Key, digest: str, by: str | None, reason: str = "") -> VersionRef:
        """Make a version live, or raise its `obstacle`. `by` is `None` when the policy does it."""
        row = version_row(tx, key, digest)
        version = VersionRef(kind=key.kind, name=key.name, version=row["number"], digest=digest)
        previous = live_digest(tx, key)
        if previous == digest:
            return version
        if error := obstacle(tx, key, digest):
            raise error
        entry = HistoryEntry(
            generation=generation(tx) + 1,
            action="promoted",
            version=version.version,
            digest=digest,
            live=digest,
            live_version=version.version,
            by=by,
            automatic=by is None,
            reason=reason,
            at=timestamp(now_ms()),
        )
        tx.execute(
            "INSERT INTO stack (pushed, component, digest, verification) VALUES (?, ?, ?, ?)",
            (entry.generation, key.id, digest, row["verification"]),
        )
        tx.execute("UPDATE versions SET waits_for = NULL WHERE digest = ?", (digest,))
        _append_history(tx, key, entry)
        promoted = ExtensionPromoted(**version.ref, previous=previous, by=by, automatic=by is None)
        announce(self._log, tx, promoted, _author(tx, row["verification"]))
        return version

    def pop(
        self,
        tx: Transaction,
        key: Key,
        stack: Sequence[Rung],
        keep: int,
        by: str | None,
        reason: str,
        recorded_call: str | None = None,
    ) -> HistoryEntry:
        """Take off all but the lowest `keep` versions. `by` is `None` when probation does it."""
        top, live = stack[-1], stack[keep - 1] if keep else None
        entry = HistoryEntry(
            generation=generation(tx) + 1,
            action="rolled_back",
            version=top.version,
            digest=top.digest,
            live=live.digest if live else None,
            live_version=live.version if live else None,
            by=by,
            automatic=by is None,
            reason=reason,
            recorded_call=recorded_call,
            at=timestamp(now_ms()),
        )
        for rung in stack[keep:]:
            tx.execute("UPDATE stack SET popped = ? WHERE pushed = ?", (entry.generation, rung.pushed))
            void_drafts(tx, key, rung.version)
        _append_history(tx, key, entry)
        rolled_back = ExtensionRolledBack(kind=key.kind, name=key.name, **entry.model_dump())
        announce(self._log, tx, rolled_back, _author(tx, top.verification))
        return entry


def void_drafts(tx: Transaction, key: Key, number: int) -> None:
    tx.execute("UPDATE drafts SET void = 1 WHERE component = ? AND number = ?", (key.id, number))


def _as_expected(tx: Transaction, key: Key, expected_live: str | None) -> list[Rung]:
    component_row(tx, key)
    stack = rungs(tx, key)
    if not stack:
        raise Conflict(f"No version of the {key} is live.", live=None)
    if expected_live not in (None, stack[-1].digest):
        raise Conflict(f"Version {stack[-1].version} of the {key} is live now.", live=stack[-1].digest)
    return stack


def _append_history(tx: Transaction, key: Key, entry: HistoryEntry) -> None:
    tx.execute(
        "INSERT INTO component_history (generation, component, record) VALUES (?, ?, ?)",
        (entry.generation, key.id, entry.model_dump_json()),
    )
    # A flag is about the version that was live.
    tx.execute("UPDATE components SET flag = NULL, used_ms = ? WHERE id = ?", (now_ms(), key.id))


def _author(tx: Transaction, verification: int) -> Author:
    (row,) = tx.all("SELECT record FROM verifications WHERE id = ?", (verification,))
    return Verification.model_validate_json(row["record"]).author
