"""An operator's ruling on a case, and the new verdict of each version that it touches. Nothing is run."""

from collections.abc import Sequence

from agentevolver.capability import Conflict, InvalidRequest
from agentevolver.component import (
    DISPUTABLE,
    RUNS,
    Case,
    CaseResult,
    CaseStatus,
    Check,
    Key,
    StoredVerification,
    add_held_out,
    complete_case_id,
    counted,
    ever_held_out_cases,
    fingerprint,
    held_out_cases,
    load_case,
    read_stack,
    reinstate_cases,
    retire_case,
    standing_verifications,
    version_status,
    void_drafts,
    with_replay_results,
)
from agentevolver.store import Transaction

from .checks import skipped, summed, verdict_of
from .differences import Difference, clear_version, drop_differences, read_differences
from .verdicts import Verdicts


class Rulings:
    def __init__(self, verdicts: Verdicts) -> None:
        self._verdicts = verdicts

    def settle(self, tx: Transaction, key: Key, start: str, upheld: bool, digest: str | None, by: str) -> str:
        """Rule on one of the examiner's cases, an earlier run or a difference, and return its whole id."""
        unsettled = [each for each, origin in held_out_cases(tx, key, None).items() if origin in DISPUTABLE]
        differences = read_differences(tx, key)
        known = [*unsettled, *(each.result.case_id for each in differences)]
        case_id = complete_case_id(start, known, "a dispute, or one of the examiner's unsettled cases")
        found = {each.digest: each for each in differences if each.result.case_id == case_id}
        if found:
            _refuse_if_ruled(tx, key, next(iter(found.values())))
        if upheld:
            case = Case(case_id, next(iter(found.values())).theirs) if found else load_case(tx, case_id)
            _hold_out_as_operators(tx, key, case)
        elif case_id in unsettled:
            retire_case(tx, key, case_id, f"Dismissed by {by}.")
        right = [] if upheld else _ruled_right(list(found.values()), digest)
        if right and right[0].ours:
            _hold_out_as_operators(tx, key, Case(fingerprint(right[0].ours), right[0].ours))
        for stored in _touched(tx, key, case_id, upheld):
            difference = found.get(stored.verification.digest)
            if upheld:
                self._fail(tx, stored, case_id, difference)
            else:
                self._excuse(tx, stored, case_id, difference if difference in right else None)
        drop_differences(tx, key, case_id=case_id)
        return case_id

    def retired(self, tx: Transaction, key: Key, case_id: str) -> None:
        """Give a new verdict to each version that disputed a case which is now out of force."""
        for stored in _touched(tx, key, case_id, upheld=False):
            self._excuse(tx, stored, case_id, None)
        drop_differences(tx, key, case_id=case_id)

    def _fail(
        self, tx: Transaction, stored: StoredVerification, case_id: str, difference: Difference | None
    ) -> None:
        before = stored.verification
        shown = [*before.check("held_out_cases").cases, *([difference.result] if difference else [])]
        results = [_as_case(each, case_id, "failed") for each in shown if each.case_id == case_id]
        drop_differences(tx, before.key, digest=before.digest)
        opinions = skipped("second_opinions", "An earlier check failed.")
        self._record(tx, stored, case_id, {case_id: "failed"}, results[:1], opinions)
        void_drafts(tx, before.key, before.version)

    def _excuse(
        self, tx: Transaction, stored: StoredVerification, case_id: str, right: Difference | None
    ) -> None:
        """Take a case out of a verification. With `right`, the version's own answer takes its place."""
        opinions = _opinions(stored)
        is_run = ever_held_out_cases(tx, stored.verification.key).get(case_id) in RUNS
        if opinions and not is_run and stored.statuses[case_id] == "disputed":
            left = opinions.failures - 1
            detail = (
                f"{counted(left, 'dispute')} left to settle." if left else "An operator has ruled for it."
            )
            update = {"failures": left, "status": "disputed" if left else "passed", "detail": detail}
            opinions = opinions.model_copy(update=update)
            if right and not left:
                clear_version(tx, stored.verification.key, right.brief, right.digest)
        results = [_as_case(right.result, fingerprint(right.ours), "passed")] if right and right.ours else []
        self._record(tx, stored, case_id, {each.case_id: "passed" for each in results}, results, opinions)

    def _record(
        self,
        tx: Transaction,
        stored: StoredVerification,
        case_id: str,
        gained: dict[str, CaseStatus],
        results: Sequence[CaseResult],
        opinions: Check | None,
    ) -> None:
        before = with_replay_results(tx, stored.verification)
        statuses = {each: was for each, was in stored.statuses.items() if each != case_id} | gained
        replaced = {case_id, *gained}
        shown = [
            *results,
            *(each for each in before.check("held_out_cases").cases if each.case_id not in replaced),
        ]
        origins = held_out_cases(tx, before.key, before.contract)
        met = [(origin, statuses[each]) for each, origin in origins.items() if each in statuses]
        runs, held = [each for each in met if each[0] in RUNS], [was for by, was in met if by not in RUNS]
        if _opinions(stored):  # The examiner's disputes are then that check's.
            held = ["noted" if each == "disputed" else each for each in held]
        held_out = summed("held_out_cases", [*held, *(was for _, was in runs)], shown, runs=runs)
        amended = {each.name: each for each in (held_out, opinions) if each}
        checks = tuple(amended.get(check.name, check) for check in before.checks)
        after = before.model_copy(update={"checks": checks, "verdict": verdict_of(checks)})
        self._verdicts.record(tx, after, stored.own_cases, statuses)


def _hold_out_as_operators(tx: Transaction, key: Key, case: Case) -> None:
    reinstate_cases(tx, key, [case.id])
    add_held_out(tx, key, [case])


def _refuse_if_ruled(tx: Transaction, key: Key, difference: Difference) -> None:
    """A second ruling on one input could leave two cases that no version can pass."""
    for case_id, origin in held_out_cases(tx, key, None).items():
        if origin == "operator" and case_id != difference.result.case_id:
            body = load_case(tx, case_id).body
            if all(body.get(part) == difference.theirs.get(part) for part in ("arguments", "files")):
                raise Conflict("An operator's case has settled that input since. Check the version again.")


def _touched(tx: Transaction, key: Key, case_id: str, upheld: bool) -> list[StoredVerification]:
    """Return the verifications that a ruling changes. What went live keeps its verdict."""
    stacked = {each.digest for each in read_stack(tx, key)}

    def is_changed_by_a_noted_case(digest: str) -> bool:
        # A new verdict of `passed` would bring a version back into the inbox.
        return digest not in stacked if upheld else version_status(tx, key, digest).waits_for is not None

    return [
        each
        for each in standing_verifications(tx, key)
        if (status := each.statuses.get(case_id)) == "disputed"
        or (status == "noted" and is_changed_by_a_noted_case(each.verification.digest))
    ]


def _ruled_right(found: Sequence[Difference], digest: str | None) -> list[Difference]:
    """Return the differences of the versions whose answer is the right one."""
    meant = [each for each in found if digest in (None, each.digest)]
    if any(each.ours != meant[0].ours for each in meant):
        raise InvalidRequest(
            "Several versions dispute that case, with different answers. Name the right one."
        )
    return [each for each in found if meant and each.ours == meant[0].ours]


def _opinions(stored: StoredVerification) -> Check | None:
    """Return the check `second_opinions`, if it was made."""
    checks = stored.verification.checks
    return next(
        (each for each in checks if each.name == "second_opinions" and each.status != "skipped"), None
    )


def _as_case(result: CaseResult, case_id: str, status: CaseStatus) -> CaseResult:
    expected = result.actual if status == "passed" else result.expected
    update = {"case_id": case_id, "status": status, "origin": "operator", "expected": expected, "detail": ""}
    return result.model_copy(update=update)
