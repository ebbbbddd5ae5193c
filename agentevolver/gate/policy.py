"""When the `auto` policy may promote without a person."""

from collections.abc import Mapping

from agentevolver.component import (
    CaseStatus,
    Verification,
    Version,
    held_out_cases,
    load_version,
    obstacle,
    promoted_versions,
    read_component,
)
from agentevolver.store import Transaction

MIN_HELD_OUT_CASES = 3


def objection(
    tx: Transaction,
    version: Version,
    verification: Verification,
    statuses: Mapping[str, CaseStatus],
    *,
    trust_examiner: bool,
) -> str | None:
    """Say why a version that has just passed must wait for an operator, or return `None`."""
    key = version.key
    live = load_version(tx, key, verification.base) if verification.base else None
    # A task that went well without the skill says nothing of what the skill would have an agent do.
    unread = {
        case.case_id
        for case in verification.check("held_out_cases").cases
        if case.trials and case.trials.loads == 0
    }
    independent = [
        case_id
        for case_id, origin in held_out_cases(tx, key, verification.contract).items()
        if statuses.get(case_id) == "passed"
        and case_id not in unread
        and (origin == "operator" or trust_examiner)
    ]
    if verification.sandbox == "process":
        return "the sandbox here confines nothing"
    if read_component(tx, key).locked:
        return "the component is locked"
    if live and live.author.kind == "operator":
        return "the live version is an operator's own"
    if (version.digest, True) in promoted_versions(tx, key):
        return "this version was rolled back before"
    if version.grants and (live is None or live.grants | version.grants != live.grants):
        return "it asks for a new grant"
    if key.kind in ("skill", "agent") and live is None:
        return "only a person can judge whether a first version helps"
    if version.mutates is not False and (live is None or live.mutates is False):
        return "it can change files, which is new"
    if any(case.status == "skipped" for case in verification.check("inherited_cases").cases):
        return "some inherited cases could not be run"
    if any(check.changed for check in verification.checks):
        return "some of its answers differ from the live version's"
    if len(independent) < MIN_HELD_OUT_CASES:
        return "there are too few held-out cases"
    if obstacle(tx, key, version.digest):
        return "it was rejected, or the component changed while it was checked"
    return None
