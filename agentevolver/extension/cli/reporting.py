"""Saying what a command did, to a person or as JSON."""

from typing import TYPE_CHECKING

import typer

from agentevolver.terminal import print_json, remark, say

from .component import label

if TYPE_CHECKING:
    from agentevolver.component import ProposalReport

_NEXT = {
    "passed": "Make it live: agentevolver ext promote {0} {1}",
    "needs_grant": "Read what it asks for: agentevolver ext show {0} {1}\n"
    "Allow it: agentevolver ext grant {0} {1}\n"
    "Allow it and make it live: agentevolver ext promote {0} {1} --grant",
    "disputed": "Read the disputed cases: agentevolver ext show {0} {1}\n"
    "Rule on each: agentevolver ext cases settle {0} CASE uphold|dismiss",
}


def tell(result: object, words: str, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        say(words)


def show_report(report: "ProposalReport") -> None:
    """Print a run of the gate, and the command that comes next."""
    from agentevolver.terminal import Canvas

    from .evidence import render_checks

    Canvas().print(render_checks(report))
    for note in report.notes:
        remark(note)
    name, number = label(report), report.version
    if report.verdict == "passed" and report.live == report.digest:
        remark("It is live.")
    elif report.verdict in _NEXT:
        remark(_NEXT[report.verdict].format(name, number))
    elif any(check.failures and not check.cases for check in report.checks):
        remark(f"An operator can see the secret cases: agentevolver ext show {name} {number}")


def conclude(report: "ProposalReport", as_json: bool) -> None:
    """Print a run of the gate, and exit with 1 unless the version passed."""
    if as_json:
        print_json(report)
    else:
        show_report(report)
    if report.verdict != "passed":
        raise typer.Exit(1)
