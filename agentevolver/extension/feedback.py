"""Telling a model how its proposal fared, in few enough words for a small one to act on."""

from agentevolver.capability import Response, Rights
from agentevolver.component import MIN_ID_CHARS, Check, ProposalReport, clip

MAX_CASES_TOLD = 3
_GIVEN_CHARS = 200
_DETAIL_CHARS = 700


def feedback(report: ProposalReport, rights: Rights) -> Response:
    """Return the result of a `propose_<kind>` call, for an author with these rights."""
    title = f"{report.name} version {report.version}"
    may_use = report.draft and rights.allows(report.kind, report.name)
    usable = " You can use it now in this session." if may_use else ""
    if report.live == report.digest and report.verdict == "passed":
        lines = [f"{title} passed and is live.{usable}"]
    elif report.verdict == "passed":
        lines = [f"{title} passed its checks and now waits for an operator's review.{usable}"]
    elif report.verdict == "disputed":
        disputes = " ".join(check.detail for check in report.checks if check.status == "disputed")
        lines = [f"{title} passed your cases. {disputes}{usable}"]
    elif report.verdict == "needs_grant":
        state = "failed no offline check, and" if report.contract else "was not checked: it"
        lines = [f"{title} {state} needs an operator's grant."]
    else:
        failed = [line for check in report.checks if check.status == "failed" for line in _explained(check)]
        lines = [f"{title} failed.", *failed, _next_step(report)]
    if report.verdict != "failed" and report.check("replay").unfixed:
        lines.append(report.check("replay").detail)
    return Response(
        success=report.verdict in ("passed", "disputed"),
        message="\n".join([*lines, *report.notes]),
        data=report.model_dump(include={"kind", "name", "version", "digest", "verdict", "live", "draft"}),
    )


def offline_evidence(report: ProposalReport) -> str:
    """Say what the gate found before the grant, for the operator who is asked for it."""
    if report.contract is None:
        return ""
    found = [
        f"{check.name.replace('_', ' ').capitalize()}: {check.detail}"
        for check in report.checks
        if check.name == "own_cases" or (check.name != "contract" and check.status != "skipped")
    ]
    return "\n".join(["It was checked offline, and nothing was sent.", *found])


def _explained(check: Check) -> list[str]:
    lines = [f"{check.name}: {check.detail}"]
    told: set[str] = set()
    for case in [each for each in check.cases if each.status == "failed"][:MAX_CASES_TOLD]:
        label = f"[{case.case_id[:MIN_ID_CHARS]}] " if check.name == "inherited_cases" else ""
        detail = "The same." if case.detail in told else _shortened(case.detail)
        lines.append(f"- {label}{clip(case.given, _GIVEN_CHARS)}: {detail}")
        if case.detail not in told:
            lines += [f"  Unlike the live version: {each}" for each in case.request_changes[:MAX_CASES_TOLD]]
        told.add(case.detail)
    return lines


def _shortened(detail: str) -> str:
    """Keep both ends, since a crash begins with its error and ends with its line."""
    half = _DETAIL_CHARS // 2
    return detail if len(detail) <= _DETAIL_CHARS else f"{detail[:half]}…{detail[-half:]}"


def _next_step(report: ProposalReport) -> str:
    if report.awaits_retirement:
        return "An operator has been asked to retire the cases that you named."
    if report.check("own_cases").status == "failed" or report.contract is None:
        return f"Fix that and call propose_{report.kind} again."
    if report.check("inherited_cases").failures:
        return 'Keep what the live version does. If a case is wrong, propose again with "retire": ["its id"].'
    if report.check("dependents").failures:
        return "Keep what its users rely on. Add an argument for what is new, or revise those users first."
    if report.check("held_out_cases").failures or report.check("replay").failures:
        return "Those cases are secret. Think about edge cases, fix the code, and propose again."
    return "Tell the user."  # The day's tries are spent.
