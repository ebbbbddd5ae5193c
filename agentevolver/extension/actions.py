"""What an operator can do to a component, short of moving its live version."""

from collections.abc import Callable, Sequence

from agentevolver.capability import Conflict
from agentevolver.component import (
    Case,
    CaseStatus,
    Change,
    Components,
    ExtensionRejected,
    ExtensionUpdated,
    Key,
    StoredVerification,
    add_held_out,
    announce,
    cases_in_force,
    complete_case_id,
    disputed_verifications,
    ensure_component,
    held_out_cases,
    load_case,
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
    with_replay_results,
)
from agentevolver.event import Log
from agentevolver.gate import Verdicts, summed, verdict_of
from agentevolver.store import Transaction


class OperatorActions:
    def __init__(self, components: Components, log: Log, verdicts: Verdicts) -> None:
        self._components = components
        self._log = log
        self._verdicts = verdicts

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
            self._reconsider(tx, key, whole_id, None)

        await self._update(key, "case_retired", by, write)

    async def settle(self, key: Key, case_id: str, upheld: bool, by: str) -> None:
        def write(tx: Transaction) -> None:
            unsettled = [
                each for each, origin in held_out_cases(tx, key, None).items() if origin == "examiner"
            ]
            whole_id = complete_case_id(case_id, unsettled, "one of the examiner's unsettled cases")
            if upheld:
                add_held_out(tx, key, [load_case(tx, whole_id)])
            else:
                retire_case(tx, key, whole_id, f"Dismissed by {by}.")
            self._reconsider(tx, key, whole_id, "failed" if upheld else None)

        await self._update(key, "case_upheld" if upheld else "case_retired", by, write)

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

    def _reconsider(self, tx: Transaction, key: Key, case_id: str, status: CaseStatus | None) -> None:
        """Give a new verdict to each version that disputed a case which now has failed, or is gone."""
        for stored in disputed_verifications(tx, key):
            if stored.statuses.get(case_id) == "disputed":
                self._amend(tx, stored, case_id, status)

    def _amend(
        self, tx: Transaction, stored: StoredVerification, case_id: str, status: CaseStatus | None
    ) -> None:
        before = with_replay_results(tx, stored.verification)
        key = before.key
        statuses = {each: was for each, was in stored.statuses.items() if each != case_id}
        statuses |= {case_id: status} if status else {}
        shown = [
            result.model_copy(update={"status": status, "origin": "operator"})
            if result.case_id == case_id
            else result
            for result in before.check("held_out_cases").cases
            if result.case_id in statuses
        ]
        held_out = statuses.keys() & held_out_cases(tx, key, before.contract).keys()
        amended = summed("held_out_cases", [statuses[each] for each in held_out], shown)
        checks = tuple(amended if check.name == amended.name else check for check in before.checks)
        after = before.model_copy(update={"checks": checks, "verdict": verdict_of(checks)})
        self._verdicts.record(tx, after, stored.own_cases, statuses)
        if after.verdict == "failed":
            void_drafts(tx, key, after.version)

    async def _update(self, key: Key, change: Change, by: str, work: Callable[[Transaction], object]) -> None:
        def write(tx: Transaction) -> None:
            read_component(tx, key)
            work(tx)
            announce(self._log, tx, ExtensionUpdated(kind=key.kind, name=key.name, change=change, by=by))

        await self._components.change(write)
