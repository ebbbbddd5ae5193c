"""From the results of cases to checks, and from checks to a verdict."""

from collections import Counter
from collections.abc import Iterable, Sequence

from agentevolver.component import (
    RUNS,
    Case,
    CaseOrigin,
    CaseResult,
    CaseStatus,
    Check,
    CheckName,
    CheckStatus,
    Verdict,
    counted,
    fingerprint,
    fitting,
)

from .types import Family

MIN_OWN_CASES = 3
MAX_EVIDENCE_BYTES = 100_000
_MOST_TELLING_FIRST: tuple[CaseStatus, ...] = (
    "disputed",
    "failed",
    "unfixed",
    "changed",
    "fixed",
    "noted",
    "skipped",
    "passed",
)


def skipped(name: CheckName, why: str) -> Check:
    return Check(name=name, status="skipped", detail=why)


def tally(name: CheckName, results: Sequence[CaseResult], lacks: Sequence[str] = ()) -> Check:
    """Sum up a check. `lacks` says what fails it whatever the results are."""
    shown = most_telling_first(results)
    runs = [(each.origin, each.status) for each in results if each.origin in RUNS]
    return summed(name, [each.status for each in results], fitting(shown, MAX_EVIDENCE_BYTES), lacks, runs)


def most_telling_first(results: Iterable[CaseResult]) -> list[CaseResult]:
    return sorted(results, key=lambda result: _MOST_TELLING_FIRST.index(result.status))


def summed(
    name: CheckName,
    statuses: Iterable[CaseStatus],
    shown: Iterable[CaseResult],
    lacks: Sequence[str] = (),
    runs: Sequence[tuple[CaseOrigin, CaseStatus]] = (),
) -> Check:
    """Build a check from its cases' statuses. `runs` repeats those of them that belong to earlier runs."""
    count, shown = Counter(statuses), tuple(shown)
    compared = any(each.trials for each in shown)
    status: CheckStatus = "passed"
    if count["failed"] or lacks:
        status = "failed"
    elif count["disputed"]:
        status = "disputed"
    elif count["skipped"] == count.total():
        status = "skipped"
    sends = ["It would send different requests."] * any(each.request_changes for each in shown)
    others = count - Counter(was for _, was in runs)
    return Check(
        name=name,
        status=status,
        detail=" ".join([*_reproduced(runs), *_findings(name, others, compared), *sends, *lacks])
        or _all_well(name, count, status),
        total=count.total(),
        failures=count["failed"] + count["disputed"],
        changed=count["changed"],
        unfixed=count["unfixed"],
        cases=shown,
    )


def verdict_of(checks: Iterable[Check]) -> Verdict:
    statuses = {check.status for check in checks}
    return "failed" if "failed" in statuses else "disputed" if "disputed" in statuses else "passed"


def too_few(family: Family, own: Sequence[Case]) -> str | None:
    """Say so if fewer than three cases with distinct inputs expect a result."""
    first: dict[str, int] = {}
    repeats = []
    for number, case in enumerate(own, 1):
        if (given := family.input_of(case)) is not None:
            earlier = first.setdefault(fingerprint(given), number)
            repeats += [f"Case {number} is a duplicate of case {earlier}."] if earlier != number else []
    if len(first) >= MIN_OWN_CASES:
        return None
    more = "a third case" if len(first) == MIN_OWN_CASES - 1 else "more cases"
    needs = f"At least three cases with distinct inputs must expect a result, and it has {len(first)}"
    return " ".join([*repeats[:3], f"{needs}: add {more}."])


def _reproduced(runs: Sequence[tuple[CaseOrigin, CaseStatus]]) -> Iterable[str]:
    tried = [run for run in runs if run[1] != "skipped"]
    if not tried:
        return
    passed = sum(status == "passed" for _, status in tried)
    hidden = sum(origin == "hidden_run" for origin, _ in tried)
    if passed == len(tried):
        kept = f"{hidden or 'none'} {'were' if hidden > 1 else 'was'} hidden from its author"
        yield f"Reproduces {counted(passed, 'earlier run')}; {kept}."
        return
    yield f"Reproduces {passed} of {counted(len(tried), 'earlier run')}."
    if ("hidden_run", "disputed") in tried:
        yield "It differs from the one that was hidden from its author."
    yield "An earlier output may be wrong itself, so a person settles that."


def _findings(name: CheckName, count: Counter[CaseStatus], compared: bool) -> Iterable[str]:
    # An author reads these, so those of the secret checks hold nothing but counts of what went wrong.
    if count["failed"] and name == "held_out_cases":
        yield f"{counted(count['failed'], 'held-out case')} failed."
    elif count["failed"] and name == "replay":
        yield f"It crashes on {counted(count['failed'], 'recorded call')}."
    elif count["failed"]:
        yield f"{count['failed']} of {counted(count.total(), 'case')} failed."
    if count["unfixed"]:
        yield f"Not fixed: it still crashes on {counted(count['unfixed'], 'recorded call')}."
    if count["fixed"]:
        yield f"Fixed: it no longer crashes on {counted(count['fixed'], 'recorded call')}."
    if count["disputed"]:
        yield f"The examiner disagrees on {counted(count['disputed'], 'case')}, for a person to settle."
    if count["noted"]:
        yield f"The examiner differs on {counted(count['noted'], 'case')}, which alone blocks nothing."
    if count["changed"] and compared:
        tasks = counted(count["changed"], "task")
        yield f"The reviewer must judge {tasks} where some run failed, with it or without it."
    elif count["changed"]:
        yield f"{counted(count['changed'], 'result')} changed, for the reviewer to judge."


def _all_well(name: CheckName, count: Counter[CaseStatus], status: CheckStatus) -> str:
    if status == "skipped":
        return "None of its cases could be run." if count.total() else "There is nothing to run."
    if name == "held_out_cases":
        return "No held-out case failed."
    if name == "replay":
        rest = " Some could not be replayed." if count["skipped"] else ""
        return f"Recorded calls get the same answers.{rest}"
    return f"{counted(count['passed'], 'case')} passed."
