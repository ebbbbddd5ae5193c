"""`agentevolver usage`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from agentevolver.terminal import AsJson, ask, asynchronous, connect, pages, print_json, print_table, say

from .amounts import dollars

if TYPE_CHECKING:
    from .results import CapStanding, UsageReport
    from .types import Spent

app = typer.Typer()

Only = Annotated[str | None, typer.Option(help="Only the requests with this value.")]


@app.command()
@asynchronous
async def usage(
    days: Annotated[int, typer.Option(min=1, max=1000, help="How many UTC days, today included.")] = 30,
    user: Only = None,
    model: Only = None,
    agent: Only = None,
    purpose: Only = None,
    task: Annotated[str | None, typer.Option(help="Only the requests of the task with this id.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print every row, for a spreadsheet.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what models have cost, by user, model, agent and purpose, and today's spending against the cap."""
    from .results import UsageReport, UsageRows

    if as_csv and as_json:
        raise typer.BadParameter("Give either --csv or --json.")
    among = {"count": days, "user": user, "model": model, "agent": agent, "purpose": purpose, "task_id": task}
    async with connect() as client:
        if as_csv:
            async for page in pages(client, UsageRows, "usage.export", **among):
                _print_rows(page.text)
        else:
            (print_json if as_json else _print_report)(
                await ask(client, UsageReport, "usage.report", **among)
            )


def _print_rows(text: str) -> None:
    if sys.stdout.isatty():
        say(text.rstrip())
    else:
        sys.stdout.buffer.write(text.encode())


def _print_report(report: "UsageReport") -> None:
    rows = [["total", "all", *_figures(report.total)]]
    for by in ("user", "model", "agent", "purpose"):
        rows += [[by, each.name or "-", *_figures(each)] for each in getattr(report, f"by_{by}")]
    print_table(["by", "name", "requests", "unanswered", "tokens in", "tokens out", "cost"], rows)
    say()
    standings = [[each.user, dollars(each.spent_today_usd), _cap(each)] for each in report.caps]
    print_table(["user", "today", "daily cap"], standings, "No such user has a token or has spent today.")


def _figures(spent: "Spent") -> list[str]:
    used = spent.usage
    counts = (spent.requests, spent.unanswered, used.input_tokens, used.output_tokens)
    cost = "no price" if used.cost_usd is None and used.input_tokens else dollars(used.cost_usd or 0)
    return [*(f"{count:,}" for count in counts), cost]


def _cap(standing: "CapStanding") -> str:
    if standing.cap_usd is None:
        return "exempt, as an operator" if standing.exempt else "none"
    return dollars(standing.cap_usd)
