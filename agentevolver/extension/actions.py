"""What an operator can do to a component, short of moving its live version."""

from collections.abc import Callable

from agentevolver.capability import Conflict
from agentevolver.component import (
    MIN_ID_CHARS,
    Case,
    Change,
    Components,
    ExtensionRejected,
    ExtensionUpdated,
    Key,
    announce,
    cases_in_force,
    complete_case_id,
    held_out_cases,
    load_case,
    read_component,
    read_stack,
    recorded_crashes,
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

from .held_out import refuse_contradictions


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

    async def retire(self, key: Key, case_id: str, reason: str, by: str) -> None:
        def write(tx: Transaction) -> None:
            read_component(tx, key)
            known = (
                *retired_cases(tx, key),
                *cases_in_force(tx, key, None),
                *replayable_calls(tx, key),
                *recorded_crashes(tx, key),
            )
            whole_id = complete_case_id(case_id, known, f"a case of the {key}")
            retire_case(tx, key, whole_id, reason or f"Retired by {by}.")
            self._rulings.retired(tx, key, whole_id)
            retired = ExtensionUpdated(
                kind=key.kind,
                name=key.name,
                change="case_retired",
                by=by,
                case=whole_id[:MIN_ID_CHARS],
                reason=reason,
            )
            announce(self._log, tx, retired)

        await self._components.change(write)

    async def settle(self, key: Key, case_id: str, upheld: bool, digest: str | None, by: str) -> list[Case]:
        """Rule on a case, and return those that have become the operator's."""

        def write(tx: Transaction) -> list[Case]:
            read_component(tx, key)
            before = held_out_cases(tx, key, None)
            whole_id = self._rulings.settle(tx, key, case_id, upheld, digest, by)
            gained = [
                load_case(tx, each)
                for each, origin in held_out_cases(tx, key, None).items()
                if origin == "operator" and before.get(each) != "operator"
            ]
            refuse_contradictions(tx, key, gained)
            ruled = ExtensionUpdated(
                kind=key.kind,
                name=key.name,
                change="case_upheld" if upheld else "case_retired",
                by=by,
                case=whole_id[:MIN_ID_CHARS],
                reason="" if upheld else "The dispute was dismissed.",
            )
            announce(self._log, tx, ruled)
            return gained

        return await self._components.change(write)

    async def reject(self, key: Key, digest: str, reason: str, by: str, *, grant: bool = False) -> None:
        """With `grant`, it follows from refusing that, and yields to any decision made elsewhere."""

        def write(tx: Transaction) -> None:
            status = version_status(tx, key, digest)
            number = status.outline.version
            is_stacked = any(stacked.digest == digest for stacked in read_stack(tx, key))
            if grant and (is_stacked or status.rejection is not None):
                return
            if is_stacked:
                raise Conflict(f"Version {number} is on the stack. Roll it back before rejecting it.")
            set_rejection(tx, digest, reason)
            set_waits_for(tx, digest, None)
            void_drafts(tx, key, number)
            rejected = ExtensionRejected(**status.outline.ref, by=by, reason=reason, grant=grant)
            announce(self._log, tx, rejected, status.submission.author)

        await self._components.change(write)

    async def reopen(self, key: Key, digest: str, by: str) -> None:
        """Lift a rejection, which stays in the history."""

        def write(tx: Transaction) -> None:
            status = version_status(tx, key, digest)
            if status.rejection is not None:
                set_rejection(tx, digest, None)
                announce(self._log, tx, ExtensionUpdated(**status.outline.ref, change="reopened", by=by))

        await self._components.change(write)

    async def _update(self, key: Key, change: Change, by: str, work: Callable[[Transaction], object]) -> None:
        def write(tx: Transaction) -> None:
            read_component(tx, key)
            work(tx)
            announce(self._log, tx, ExtensionUpdated(kind=key.kind, name=key.name, change=change, by=by))

        await self._components.change(write)
