"""What the gate found, and what a version changes."""

from collections.abc import Iterator, Mapping

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from agentevolver.component import (
    CaseResult,
    ExtensionVerified,
    UsedTool,
    Verification,
    VersionEvent,
    VersionRef,
)
from agentevolver.terminal import columns, hanging, plain, render_diff

from ..types import VersionReview

MAX_REQUESTS = 12
_STATUSES = {
    "passed": ("✓", "green"),
    "failed": ("✗", "red"),
    "disputed": ("?", "yellow"),
    "changed": ("~", "yellow"),
    "unfixed": ("!", "yellow"),
    "fixed": ("✓", "green"),
    "noted": ("·", "dim"),
    "needs_grant": ("!", "yellow"),
    "skipped": ("-", "dim"),
}


def title_of(version: VersionRef | VersionEvent) -> str:
    return f"{version.kind} {version.name} v{version.version}"


def render_checks(verification: Verification | ExtensionVerified) -> RenderableType:
    """Show a verdict with each check, and beneath a check the cases that did not simply pass."""
    checks = Table.grid(padding=(0, 1, 0, 0))
    checks.add_column(no_wrap=True)
    checks.add_column(no_wrap=True)
    checks.add_column(overflow="fold")
    for check in verification.checks:
        caveat = "unfixed" if check.unfixed else "changed" if check.changed else None
        mark, style = _STATUSES[caveat if caveat and check.status == "passed" else check.status]
        cases = [_case(case) for case in check.cases if case.status not in ("passed", "skipped")]
        detail = plain(check.detail or check.status, "dim" if style in ("green", "dim") else "")
        checks.add_row(Text(mark, style), plain(f"{check.name} "), Group(detail, *cases))
    mark, style = _STATUSES[verification.verdict]
    verdict = plain(verification.verdict.replace("_", " "), f"bold {style}")
    title = Text.assemble(plain(title_of(verification), "bold"), ": ", verdict)
    has_run = any(check.total for check in verification.checks)
    if verification.evidence == "author_only" and verification.verdict != "failed" and has_run:
        title.append(". ").append("Checked only by its author.", "yellow")
    return hanging(Text(mark, style), Group(title, checks))


def render_review(review: VersionReview) -> RenderableType:
    """Show the result of `extension.review`: who wrote it and why, its evidence, and its diff."""
    parts: list[RenderableType] = [render_checks(review.verification), ""]
    parts.append(hanging(" ", _facts(dict(_review_facts(review)))))
    if review.diff:
        parts += ["", render_diff(review.diff)]
    if review.obstacle and review.summary.state != "live":
        parts += ["", plain(review.obstacle, "yellow")]
    return Group(*parts)


def _review_facts(review: VersionReview) -> Iterator[tuple[str, str]]:
    summary, verification = review.summary, review.verification
    author, reach = summary.author, review.reach
    grants, mutates = (reach or summary).grants, (reach or summary).mutates
    yield "does", summary.description
    yield "author", f"an agent of {author.name}" if author.kind == "agent" else author.name
    yield "reason", summary.reason
    writes = ["may write to the workspace"] * (mutates is not False)
    sends = ["may change things anywhere on the network"] * grants.network
    sends += ["may change things at its hosts"] * grants.writes
    yield "effects", ", and ".join([*writes, *sends]) or "reads only"
    yield "granted" if summary.granted else "asks for", "\n".join(review.asks)
    requests = dict.fromkeys(line for case in verification.check("own_cases").cases for line in case.requests)
    yield "requests", "\n".join([*requests][:MAX_REQUESTS] + ["…"] * (len(requests) > MAX_REQUESTS))
    yield "uses", "\n".join(map(_used, reach.uses if reach else ()))
    yield "not set", ", ".join(review.unset_secrets)
    yield "retires", ", ".join(case_id[:8] for case_id in verification.retire)
    if promotion := review.promotion:
        who = f"by {promotion.by}" if promotion.by else "automatically"
        over = f", in place of v{promotion.replaced_version}" if promotion.replaced else ""
        yield "promoted", f"{who}{over}. {promotion.note}"
    if rollback := review.rollback:
        yield "rolled back", f"{f'by {rollback.by}' if rollback.by else 'automatically'}. {rollback.reason}"
    if refusal := review.refusal:
        yield "turned down", f"v{refusal.version}, by {refusal.by}. {refusal.detail}"
    yield "sandbox", verification.sandbox
    yield "digest", summary.digest[:12]
    yield "live now", f"v{review.live_version}" if review.live else "nothing"


def _used(tool: UsedTool) -> str:
    name = f"{tool.name} v{tool.component.version}" if tool.component else tool.name
    name += f", through {tool.through}" if tool.through else ""
    notes = [*["It does not exist"] * (not tool.exists), *["May change things"] * tool.mutates, *tool.allows]
    return ". ".join([name, *notes])


def _case(case: CaseResult) -> RenderableType:
    facts = {"case": case.case_id[:8], "given": case.given, "expected": case.expected, "actual": case.actual}
    answers = {each.source.lower(): each.answer for each in case.answers}
    sent = {"sends differently": "\n".join(case.request_changes), "requests": "\n".join(case.requests)}
    return hanging(Text(*_STATUSES[case.status]), _facts(facts | answers | {"why": case.detail} | sent))


def _facts(facts: Mapping[str, str]) -> Table:
    return columns(((label, value) for label, value in facts.items() if value), "dim")
