"""When the `auto` policy may promote without a person."""

from collections.abc import Mapping

from agentevolver.store import Transaction

from . import casebook, stack
from .ledger import component_row, load_version
from .types import CaseStatus, Verification, Version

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
    witnesses = [
        case_id
        for case_id, origin in casebook.held_out(tx, key, verification.contract).items()
        if statuses.get(case_id) == "passed"
        and case_id not in unread
        and (origin == "operator" or trust_examiner)
    ]
    if verification.sandbox == "process":
        return "the sandbox here confines nothing"
    if component_row(tx, key)["locked"]:
        return "the component is locked"
    if live and live.author.kind == "operator":
        return "the live version is an operator's own"
    if tx.one(
        "SELECT pushed FROM stack WHERE component = ? AND digest = ? AND popped IS NOT NULL",
        (key.id, version.digest),
    ):
        return "this version was rolled back before"
    if version.grants and (live is None or live.grants | version.grants != live.grants):
        return "it asks for a new grant"
    if key.kind in ("skill", "agent") and live is None:
        return "only a person can judge whether a first version helps"
    if version.mutates is not False and (live is None or live.mutates is False):
        return "it can change files, which is new"
    if any(check.changed for check in verification.checks):
        return "some of its answers differ from the live version's"
    if len(witnesses) < MIN_HELD_OUT_CASES:
        return "there are too few held-out cases"
    if stack.obstacle(tx, key, version.digest):
        return "it was rejected, or the component changed while it was checked"
    return None
