"""Whether anyone but its author has checked a version."""

from collections.abc import Iterable

from .types import Check, Evidence

# Not `replay`, which shows what has changed and never what is right.
_INDEPENDENT_CHECKS = ("held_out_cases", "second_opinions")


def evidence_of(checks: Iterable[Check]) -> Evidence:
    tested = any(check.name in _INDEPENDENT_CHECKS and _tested_it(check) for check in checks)
    return "independent" if tested else "author_only"


def _tested_it(check: Check) -> bool:
    # A task that was done without loading the skill says nothing of the skill.
    unread = bool(check.cases) and all(case.trials and case.trials.loads == 0 for case in check.cases)
    return check.status != "skipped" and check.total > 0 and not unread
