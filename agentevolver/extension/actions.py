"""What an operator can do to a component, short of moving its live version."""

from collections.abc import Callable, Sequence

from agentevolver.capability import Conflict
from agentevolver.component import (
    MIN_ID_CHARS,
    Case,
    Change,
    Components,
    ExtensionRejected,
    ExtensionUpdated,
    Key,
    add_held_out,
    announce,
    cases_in_force,
    complete_case_id,
    ensure_component,
    held_out_cases,
    read_component,
    read_stack,
    reinstate_cases,
    replayable_calls,
    retire_case,
    retired_cases,
    set_flag,
    set_locked,
    set_rejection,
    set_tries,
    set_waits_for,
    version_status,
    void_drafts,
)
from agentevolver.event import Log
from agentevolver.gate import Rulings
from agentevolver.store import Transaction


class OperatorActions:
    def __init__(self, components: Components, log: Log, rulings: Rulings) -> None:
        self._components = components
        self._log = log
        self._rulings = rulings

    async def lock(self, key: Key, locked: bool, by: str) -> None:
        await self._update(
            key, "locked" if locked else "unlocked", by, lambda tx: set_locked(tx, key, locked)
        )

    async def unflag(self, key: Key, by: str) -> None:
        await self._update(key, "unflagged", by, lambda tx: set_flag(tx, key, None))

    async def reset_tries(self, key: Key, by: str) -> None:
        await self._update(key, "tries_reset", by, lambda tx: set_tries(tx, key, []))

    async def hold_out(self, key: Key, cases: Sequence[Case], by: str) -> int:
        """Add an operator's cases, and return how many were not in force already."""

        def write(tx: Transaction) -> int:
            ensure_component(tx, key)
            before = held_out_cases(tx, key, None)
            reinstate_cases(tx, key, (case.id for case in cases))
            add_held_out(tx, key, cases)
            announce(
                self._log, tx, ExtensionUpdated(kind=key.kind, name=key.name, change="cases_added", by=by)
            )
            return len({case.id for case in cases if before.get(case.id) != "operator"})

        return await self._components.change(write)

    async def retire(self, key: Key, case_id: str, reason: str, by: str) -> None:
        def write(tx: Transaction) -> None:
            known = (
                *retired_cases(tx, key),
                *cases_in_force(tx, key, None),
                *replayable_calls(tx, key),
            )
            whole_id = complete_case_id(case_id, known, f"a case of the {key}")
            retire_case(tx, key, whole_id, reason or f"Retired by {by}.")
            self._rulings.retired(tx, key, whole_id)

        await self._update(key, "case_retired", by, write)

    async def settle(self, key: Key, case_id: str, upheld: bool, digest: str | None, by: str) -> None:
        def write(tx: Transaction) -> None:
            read_component(tx, key)
            whole_id = self._rulings.settle(tx, key, case_id, upheld, digest, by)
            ruled = ExtensionUpdated(
                kind=key.kind,
                name=key.name,
                change="case_upheld" if upheld else "case_retired",
                by=by,
                case=whole_id[:MIN_ID_CHARS],
                reason="" if upheld else "The dispute was dismissed.",
            )
            announce(self._log, tx, ruled)

        await self._components.change(write)

    async def reject(self, key: Key, digest: str, reason: str, by: str) -> None:
        def write(tx: Transaction) -> None:
            status = version_status(tx, key, digest)
            number = status.outline.version
            if any(stacked.digest == digest for stacked in read_stack(tx, key)):
                raise Conflict(f"Version {number} is on the stack. Roll it back before rejecting it.")
            set_rejection(tx, digest, reason)
            set_waits_for(tx, digest, None)
            void_drafts(tx, key, number)
            rejected = ExtensionRejected(**status.outline.ref, by=by, reason=reason)
            announce(self._log, tx, rejected, status.submission.author)

        await self._components.change(write)

    async def _update(self, key: Key, change: Change, by: str, work: Callable[[Transaction], object]) -> None:
        def write(tx: Transaction) -> None:
            read_component(tx, key)
            work(tx)
            announce(self._log, tx, ExtensionUpdated(kind=key.kind, name=key.name, change=change, by=by))

        await self._components.change(write)
