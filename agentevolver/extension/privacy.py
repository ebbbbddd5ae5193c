"""Private cases: those that hold someone's files or a recorded call are for their author and operators."""

import json
from collections.abc import Iterable, Sequence

from agentevolver.capability import User
from agentevolver.store import Transaction

from .canonical import canonical
from .types import SECRET_CHECKS, Case, CaseResult, Key, Verification

PRIVATE = "It holds another user's files or data, so only they and operators see it."


def hidden_from(tx: Transaction, key: Key, case_ids: Iterable[str], user: User) -> set[str]:
    """Return those of the cases that hold files or a recorded call, and are not this user's to see."""
    if user.is_operator:
        return set()
    found = set()
    for case_id in set(case_ids):
        (row,) = tx.all("SELECT body, quotes_call FROM cases WHERE id = ?", (case_id,))
        if row["quotes_call"] or json.loads(row["body"]).keys() & {"files", "expect_files"}:
            found.add(case_id)
    return found - _handed_in(tx, key, user) if found else found


def _handed_in(tx: Transaction, key: Key, user: User) -> set[str]:
    """Return the cases that a user has proposed. An id is a hash, so they have had each one whole."""
    rows = tx.all(
        "SELECT own_cases, verifications.record FROM versions JOIN verifications USING (digest) "
        "WHERE component = ?",
        (key.id,),
    )
    theirs = (row for row in rows if json.loads(row["record"])["author"]["name"] == user.name)
    return {case_id for row in theirs for case_id in json.loads(row["own_cases"])}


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


def mark_quoted_calls(tx: Transaction, key: Key, cases: Sequence[Case], author: str) -> None:
    """Make private each case that repeats another's failed call, as a repair's does."""
    rows = tx.all(
        "SELECT body FROM recorded_calls WHERE component = ? AND owner <> ? AND (replayable = 0 OR kept = 1)",
        (key.id, author),
    )
    failed = {canonical(json.loads(row["body"])["arguments"]) for row in rows}
    for case in cases:
        if failed and canonical(case.body.get("arguments")) in failed:
            tx.execute("UPDATE cases SET quotes_call = 1 WHERE id = ?", (case.id,))
