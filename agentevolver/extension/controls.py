"""What an operator can do to a component, short of moving its live version."""

import json
from collections.abc import Callable, Sequence

from agentevolver.capability import Conflict
from agentevolver.event import Log
from agentevolver.store import Row, Transaction

from . import casebook
from .checks import summed, verdict_of
from .events import Change, ExtensionRejected, ExtensionUpdated, announce
from .ledger import (
    Ledger,
    component_row,
    ensure_component,
    version_outline,
    version_row,
    with_replay_results,
)
from .stack import rungs, void_drafts
from .types import Case, CaseStatus, Key, Submission, Verification
from .verdicts import Verdicts


class Controls:
    def __init__(self, ledger: Ledger, log: Log, verdicts: Verdicts) -> None:
        self._ledger = ledger
        self._log = log
        self._verdicts = verdicts

    async def lock(self, key: Key, locked: bool, by: str) -> None:
        await self._set(key, "locked" if locked else "unlocked", by, "locked", int(locked))

    async def unflag(self, key: Key, by: str) -> None:
        await self._set(key, "unflagged", by, "flag", None)

    async def reset_tries(self, key: Key, by: str) -> None:
        await self._set(key, "tries_reset", by, "tries", "[]")

    async def hold_out(self, key: Key, cases: Sequence[Case], by: str) -> int:
        """Add an operator's cases, and return how many were not in force already."""

        def write(tx: Transaction) -> int:
            ensure_component(tx, key)
            before = casebook.held_out(tx, key, None)
            casebook.reinstate(tx, key, (case.id for case in cases))
            casebook.hold_out(tx, key, cases)
            announce(
                self._log, tx, ExtensionUpdated(kind=key.kind, name=key.name, change="cases_added", by=by)
            )
            return len({case.id for case in cases if before.get(case.id) != "operator"})

        return await self._ledger.change(write)

    async def retire(self, key: Key, case_id: str, reason: str, by: str) -> None:
        def write(tx: Transaction) -> None:
            known = (
                *casebook.retired(tx, key),
                *casebook.in_force(tx, key, None),
                *casebook.recorded(tx, key),
            )
            whole_id = casebook.complete_id(case_id, known, f"a case of the {key}")
            casebook.retire(tx, key, whole_id, reason or f"Retired by {by}.")
            self._reconsider(tx, key, whole_id, None)

        await self._update(key, "case_retired", by, write)

    async def settle(self, key: Key, case_id: str, upheld: bool, by: str) -> None:
        def write(tx: Transaction) -> None:
            unsettled = [
                each for each, origin in casebook.held_out(tx, key, None).items() if origin == "examiner"
            ]
            whole_id = casebook.complete_id(case_id, unsettled, "one of the examiner's unsettled cases")
            if upheld:
                casebook.hold_out(tx, key, [casebook.load(tx, whole_id)])
            else:
                casebook.retire(tx, key, whole_id, f"Dismissed by {by}.")
            self._reconsider(tx, key, whole_id, "failed" if upheld else None)

        await self._update(key, "case_upheld" if upheld else "case_retired", by, write)

    async def reject(self, key: Key, digest: str, reason: str, by: str) -> None:
        def write(tx: Transaction) -> None:
            row = version_row(tx, key, digest)
            if any(rung.digest == digest for rung in rungs(tx, key)):
                raise Conflict(f"Version {row['number']} is on the stack. Roll it back before rejecting it.")
            tx.execute(
                "UPDATE versions SET rejection = ?, waits_for = NULL WHERE digest = ?",
                (json.dumps(reason), digest),
            )
            void_drafts(tx, key, row["number"])
            rejected = ExtensionRejected(**version_outline(row).ref, by=by, reason=reason)
            announce(self._log, tx, rejected, Submission.model_validate_json(row["submission"]).author)

        await self._ledger.change(write)

    def _reconsider(self, tx: Transaction, key: Key, case_id: str, status: CaseStatus | None) -> None:
        """Give a new verdict to each version that disputed a case which now has failed, or is gone."""
        for row in tx.all(
            "SELECT verifications.* FROM versions JOIN verifications ON verifications.id = verification "
            "WHERE component = ? AND verdict = 'disputed'",
            (key.id,),
        ):
            if json.loads(row["statuses"]).get(case_id) == "disputed":
                self._amend(tx, row, case_id, status)

    def _amend(self, tx: Transaction, row: Row, case_id: str, status: CaseStatus | None) -> None:
        before = with_replay_results(tx, Verification.model_validate_json(row["record"]))
        key = before.key
        statuses = {each: was for each, was in json.loads(row["statuses"]).items() if each != case_id}
        statuses |= {case_id: status} if status else {}
        shown = [
            result.model_copy(update={"status": status, "origin": "operator"})
            if result.case_id == case_id
            else result
            for result in before.check("held_out_cases").cases
            if result.case_id in statuses
        ]
        held_out = statuses.keys() & casebook.held_out(tx, key, before.contract).keys()
        amended = summed("held_out_cases", [statuses[each] for each in held_out], shown)
        checks = tuple(amended if check.name == amended.name else check for check in before.checks)
        after = before.model_copy(update={"checks": checks, "verdict": verdict_of(checks)})
        self._verdicts.record(tx, after, tuple(json.loads(row["own_cases"])), statuses)
        if after.verdict == "failed":
            void_drafts(tx, key, after.version)

    async def _set(self, key: Key, change: Change, by: str, column: str, value: object) -> None:
        sql = f"UPDATE components SET {column} = ? WHERE id = ?"
        await self._update(key, change, by, lambda tx: tx.execute(sql, (value, key.id)))

    async def _update(self, key: Key, change: Change, by: str, work: Callable[[Transaction], object]) -> None:
        def write(tx: Transaction) -> None:
            component_row(tx, key)
            work(tx)
            announce(self._log, tx, ExtensionUpdated(kind=key.kind, name=key.name, change=change, by=by))

        await self._ledger.change(write)
