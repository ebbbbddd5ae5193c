"""Private cases: those that hold someone's files or a recorded call are for their author and operators."""

from agentevolver.capability import User
from agentevolver.component import (
    SECRET_CHECKS,
    CaseResult,
    Verification,
    ever_inherited_cases,
    hidden_from,
    key_of,
)
from agentevolver.store import Transaction

PRIVATE = "It holds another user's files or data, so only they and operators see it."


def without_private(tx: Transaction, verification: Verification, user: User) -> Verification:
    """Leave only the id and status of each private case. What it expected, or got, can quote its files."""
    opened = [check for check in verification.checks if check.name not in (*SECRET_CHECKS, "dependents")]
    hidden = hidden_from(
        tx, verification.key, (each.case_id for check in opened for each in check.cases), user
    )

    hidden |= _hidden_of_dependents(tx, verification, user)

    def shown(result: CaseResult) -> CaseResult:
        if result.case_id not in hidden:
            return result
        return CaseResult(case_id=result.case_id, status=result.status, given="(private)", detail=PRIVATE)

    checks = (
        check.model_copy(update={"cases": tuple(map(shown, check.cases))}) for check in verification.checks
    )
    return verification.model_copy(update={"checks": tuple(checks)})


def _hidden_of_dependents(tx: Transaction, verification: Verification, user: User) -> set[str]:
    """Each is private or not by the rules of the component that has it, and private if none now does."""
    if user.is_operator or not verification.dependents:
        return set()
    ids = {each.case_id for each in verification.check("dependents").cases}
    hidden, unclaimed = set(), set(ids)
    for key in (key_of(tx, digest) for digest in verification.dependents):
        theirs = ids.intersection(ever_inherited_cases(tx, key))
        hidden |= hidden_from(tx, key, theirs, user)
        unclaimed -= theirs
    return hidden | unclaimed
