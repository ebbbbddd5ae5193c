"""Private cases: those that hold someone's files or a recorded call are for their author and operators."""

from agentevolver.capability import User
from agentevolver.component import SECRET_CHECKS, CaseResult, Verification, hidden_from
from agentevolver.store import Transaction

PRIVATE = "It holds another user's files or data, so only they and operators see it."


def without_private(tx: Transaction, verification: Verification, user: User) -> Verification:
    """Leave only the id and status of each private case. What it expected, or got, can quote its files."""
    opened = [check for check in verification.checks if check.name not in SECRET_CHECKS]
    hidden = hidden_from(
        tx, verification.key, (each.case_id for check in opened for each in check.cases), user
    )

    def shown(result: CaseResult) -> CaseResult:
        if result.case_id not in hidden:
            return result
        return CaseResult(case_id=result.case_id, status=result.status, given="(private)", detail=PRIVATE)

    checks = (
        check.model_copy(update={"cases": tuple(map(shown, check.cases))}) for check in verification.checks
    )
    return verification.model_copy(update={"checks": tuple(checks)})
