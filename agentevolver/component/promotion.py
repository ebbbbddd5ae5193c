"""Promotion and rollback. Each is one transaction, and runs no component's code."""

from collections.abc import Sequence

from agentevolver.capability import AgentEvolverError, Conflict, NotVerified
from agentevolver.event import Log, timestamp
from agentevolver.store import Transaction, now_ms

from .dependents import MAX_NAMED, moved_neighbour
from .events import ExtensionPromoted, ExtensionRolledBack, announce
from .flags import move_flag
from .names import name_conflict
from .server import Components
from .tables.cases import cases_in_force, held_out_cases
from .tables.catalogue import void_drafts
from .tables.stacks import (
    StackedVersion,
    append_history,
    latest_generation,
    live_digest,
    pop_version,
    push_version,
    read_stack,
)
from .tables.uses import live_users
from .tables.verifications import latest_verification, verification_author
from .tables.versions import read_component, set_waits_for, version_status
from .text import counted
from .types import HistoryEntry, Key, VersionRef

_ADVICE = {
    "failed": "failed the gate",
    "disputed": "is disputed. Settle each dispute first",
    "needs_grant": "waits for a grant",
}


def obstacle(tx: Transaction, key: Key, digest: str) -> AgentEvolverError | None:
    """Return why a version that is not live may not be promoted. `details["stale"]` says to verify it."""
    status = version_status(tx, key, digest)
    label = f"Version {status.outline.version} of the {key}"
    if status.rejection is not None:
        return NotVerified(f"{label} was rejected. Verify it again to reopen it.")
    latest = latest_verification(tx, digest)
    if latest is None:
        return NotVerified(f"{label} has not been through the gate. Verify it.", stale=True)
    verification = latest.verification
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
    # An answer that was only noted binds the version once an operator has made a case of it.
    binding = {each for each, origin in held_out_cases(tx, key, None).items() if origin == "operator"}
    met = {each for each, was in latest.statuses.items() if was != "noted" or each not in binding}
    if unmet := cases_in_force(tx, key, verification.contract) - met:
        return NotVerified(f"{label} has not met {counted(len(unmet), 'newer case')}. Verify it.", stale=True)
    if why := moved_neighbour(tx, verification):
        return NotVerified(f"{label} {why}.", stale=True)
    if verification.contract and (taken := name_conflict(tx, key, verification.contract)):
        return Conflict(f"{label} {taken}. Withdraw that, or propose this under another name.")
    return None


class Promotions:
    def __init__(self, components: Components, log: Log) -> None:
        self._components = components
        self._log = log

    async def promote(self, key: Key, digest: str, by: str) -> VersionRef:
        return await self._components.change(lambda tx: self.push(tx, key, digest, by))

    async def roll_back(
        self, key: Key, by: str, *, to: str | None = None, expected_live: str | None = None, reason: str = ""
    ) -> HistoryEntry:
        def write(tx: Transaction) -> HistoryEntry:
            stack = _as_expected(tx, key, expected_live)
            lower = [place for place, stacked in enumerate(stack[:-1], 1) if stacked.digest == to]
            if to is not None and not lower:
                raise Conflict(f"That version is not below the live one on the stack of the {key}.")
            return self.pop(tx, key, stack, lower[-1] if lower else len(stack) - 1, by, reason)

        return await self._components.change(write)

    async def withdraw(
        self, key: Key, by: str, *, expected_live: str | None = None, reason: str = ""
    ) -> HistoryEntry:
        return await self._components.change(
            lambda tx: self.pop(tx, key, _as_expected(tx, key, expected_live), 0, by, reason)
        )

    def push(self, tx: Transaction, key: Key, digest: str, by: str | None, reason: str = "") -> VersionRef:
        """Make a version live, or raise its `obstacle`. `by` is `None` when the policy does it."""
        version = VersionRef(**version_status(tx, key, digest).outline.ref)
        previous = live_digest(tx, key)
        if previous == digest:
            return version
        if error := obstacle(tx, key, digest):
            raise error
        entry = HistoryEntry(
            generation=latest_generation(tx) + 1,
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
        push_version(tx, key, digest, entry.generation)
        set_waits_for(tx, digest, None)
        append_history(tx, key, entry)
        promoted = ExtensionPromoted(
            **version.ref, previous=previous, by=by, automatic=by is None, reason=reason
        )
        announce(self._log, tx, promoted, verification_author(tx, read_stack(tx, key)[-1].verification))
        move_flag(self._log, tx, key, promoted=True)
        return version

    def pop(
        self,
        tx: Transaction,
        key: Key,
        stack: Sequence[StackedVersion],
        keep: int,
        by: str | None,
        reason: str,
        recorded_call: str | None = None,
    ) -> HistoryEntry:
        """Take off all but the lowest `keep` versions. `by` is `None` when probation does it."""
        top, live = stack[-1], stack[keep - 1] if keep else None
        entry = HistoryEntry(
            generation=latest_generation(tx) + 1,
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
        for stacked in stack[keep:]:
            pop_version(tx, stacked, entry.generation)
            void_drafts(tx, key, stacked.version)
        append_history(tx, key, entry)
        affected = tuple(dependent for _, dependent in live_users(tx, key)[:MAX_NAMED])
        rolled_back = ExtensionRolledBack(
            kind=key.kind, name=key.name, affected=affected, **entry.model_dump()
        )
        announce(self._log, tx, rolled_back, verification_author(tx, top.verification))
        move_flag(self._log, tx, key, promoted=False)
        return entry


def _as_expected(tx: Transaction, key: Key, expected_live: str | None) -> list[StackedVersion]:
    read_component(tx, key)
    stack = read_stack(tx, key)
    if not stack:
        raise Conflict(f"No version of the {key} is live.", live=None)
    if expected_live not in (None, stack[-1].digest):
        raise Conflict(f"Version {stack[-1].version} of the {key} is live now.", live=stack[-1].digest)
    return stack
