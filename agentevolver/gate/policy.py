"""When the `auto` policy may promote without a person."""

from collections import Counter
from collections.abc import Mapping, Sequence

from agentevolver.component import (
    CaseResult,
    CaseStatus,
    EvolutionSettings,
    Key,
    Verification,
    Version,
    held_out_cases,
    live_digest,
    load_version,
    obstacle,
    promoted_versions,
    read_component,
)
from agentevolver.store import Transaction

MIN_HELD_OUT_CASES = 3
NO_SECOND_AUTHOR = "the examiner's cases count only beside second authors, and it has none"


def objection(
    tx: Transaction,
    version: Version,
    verification: Verification,
    statuses: Mapping[str, CaseStatus],
    *,
    trust_examiner: bool,
    doubt: str | None,
) -> str | None:
    """Say why a version that has just passed must wait for an operator, or return `None`.

    `doubt` says why second opinions do not vouch for it.
    """
    key = version.key
    live = load_version(tx, key, verification.base) if verification.base else None
    # A task that went well without the skill says nothing of what the skill would have an agent do.
    unread = {
        case.case_id
        for case in verification.check("held_out_cases").cases
        if case.trials and case.trials.loads == 0
    }
    passed = Counter(
        origin
        for case_id, origin in held_out_cases(tx, key, verification.contract).items()
        if statuses.get(case_id) == "passed" and case_id not in unread
    )
    if verification.sandbox == "process":
        return "the sandbox here confines nothing"
    if barred := _barred(tx, version, live):
        return barred
    if any(case.status == "skipped" for case in verification.check("inherited_cases").cases):
        return "some inherited cases could not be run"
    if verification.check("replay").unfixed:
        return "it still crashes on a recorded call"
    if any(check.changed for check in verification.checks):
        return "some of its answers differ from the live version's"
    if passed["operator"] < MIN_HELD_OUT_CASES:
        if not trust_examiner or passed["examiner"] < MIN_HELD_OUT_CASES:
            return "there are too few held-out cases"
        if doubt:
            return doubt
    if obstacle(tx, key, version.digest):
        return "it was rejected, or the component changed while it was checked"
    return None


def needs_second_authors(
    tx: Transaction,
    version: Version,
    live: Version | None,
    held_out: Sequence[CaseResult],
    settings: EvolutionSettings,
) -> bool:
    """Whether second authors who agree could let the policy promote a version that it otherwise would not."""
    passed = Counter(each.origin for each in held_out if each.status == "passed")
    return (
        settings.policy == "auto"
        and settings.trust_examiner
        and passed["operator"] < MIN_HELD_OUT_CASES <= passed["examiner"]
        and (live is None or live.digest != version.digest)
        and not _barred(tx, version, live)
    )


def _barred(tx: Transaction, version: Version, live: Version | None) -> str | None:
    """Say why no evidence would be enough."""
    key = version.key
    if read_component(tx, key).locked:
        return "the component is locked"
    if live and live.author.kind == "operator":
        return "the live version is an operator's own"
    if (version.digest, True) in promoted_versions(tx, key):
        return "this version was rolled back before"
    if version.grants and (live is None or live.grants | version.grants != live.grants):
        return "it asks for a new grant"
    if not _only_compute(tx, set(version.uses).difference(live.uses if live else ())):
        return "it uses a tool with effects or grants, which is new"
    if key.kind in ("skill", "agent") and live is None:
        return "only a person can judge whether a first version helps"
    if version.mutates is not False and (live is None or live.mutates is False):
        return "it can change files, which is new"
    return None


def _only_compute(tx: Transaction, names: set[str]) -> bool:
    """Whether these, and all that they use, are live evolved tools that reach nothing and change nothing."""
    waiting, seen = [*names], set(names)
    while waiting:
        digest = live_digest(tx, key := Key("tool", waiting.pop()))
        used = load_version(tx, key, digest) if digest else None
        if used is None or not used.effect_free or used.grants.reaches_out:
            return False
        waiting += set(used.uses) - seen
        seen.update(used.uses)
    return True
