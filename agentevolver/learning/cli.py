"""`agentevolver suggestion` and `agentevolver savings`."""

import json
import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from agentevolver.terminal import (
    AsJson,
    Model,
    ask,
    asynchronous,
    connect,
    print_json,
    print_table,
    remark,
    request,
    say,
)

if TYPE_CHECKING:
    from agentevolver.client import Client

    from .results import Accepted

app = typer.Typer()
suggestions = typer.Typer(
    name="suggestion",
    help="See what recurs in your work, and have a tool written for it.",
    no_args_is_help=True,
)
app.add_typer(suggestions)

Which = Annotated[str, typer.Argument(metavar="SUGGESTION", help="Its id.")]


@suggestions.command("list")
def list_suggestions(
    decided: Annotated[bool, typer.Option("--all", help="Also accepted and dismissed ones.")] = False,
    as_json: AsJson = False,
) -> None:
    """List what was noticed, with what those tasks cost."""
    from .results import SuggestionList

    result = request(SuggestionList, "suggestion.list", decided=decided)
    if as_json:
        print_json(result)
        return
    rows = (
        (
            each.suggestion_id,
            each.kind.replace("_", " ") + f" ({each.status})" * (each.status != "open"),
            len(each.task_ids) or "-",
            each.cost or "-",
            each.title,
        )
        for each in result.suggestions
    )
    print_table(["id", "kind", "tasks", "they cost", "title"], rows, "There is nothing to suggest.")


@suggestions.command()
@asynchronous
async def accept(
    suggestion: Annotated[
        str | None, typer.Argument(metavar="[SUGGESTION]", help="Its id. Needed if more than one is open.")
    ] = None,
    model: Model = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for the task, and exit with 1 unless it completes.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Start the task that writes it."""
    from .results import Accepted

    async with connect() as client:
        suggestion = await _only_suggestion(client) if suggestion is None else suggestion
        accepted = await ask(client, Accepted, "suggestion.accept", suggestion_id=suggestion, model=model)
        if as_json:
            print_json(accepted)
        else:
            say(f"It is being written. To watch: agentevolver chat --resume {accepted.session_id}")
        if wait:
            answer = await _answer(client, accepted)
            if not as_json:
                say(answer)


async def _only_suggestion(client: "Client") -> str:
    from agentevolver.capability import InvalidRequest, NotFound

    from .results import SuggestionList

    listed = (await ask(client, SuggestionList, "suggestion.list")).suggestions
    match [each.suggestion_id for each in listed if each.can_accept]:
        case [only]:
            return only
        case []:
            raise NotFound("There is no suggestion to accept.")
        case several:
            raise InvalidRequest(f"Say which suggestion to accept: {', '.join(several)}.")


async def _answer(client: "Client", accepted: "Accepted") -> str:
    """Return the task's answer, and exit if it ends without one."""
    from agentevolver.agent import TERMINAL, TaskCompleted
    from agentevolver.capability import NotFound
    from agentevolver.session import whole_events

    async with client.subscribe(accepted.session_id) as stream:
        async for event in whole_events(client, stream):
            if event.task_id != accepted.task_id:
                continue
            if event.type == "approval.requested":
                remark(f"{event.payload['prompt']} Answer in: agentevolver chat --resume {event.session_id}")
            elif event.type in TERMINAL and event.branch is None:
                if event.type == TaskCompleted.type:
                    return str(event.payload["text"])
                remark(f"error: {event.payload.get('error', 'The task was cancelled.')}")
                raise typer.Exit(1)
    raise NotFound("The session was deleted before the task ended.")


@suggestions.command()
@asynchronous
async def dismiss(suggestion: Which) -> None:
    """Stop suggesting it."""
    async with connect() as client:
        await client.call("suggestion.dismiss", suggestion_id=suggestion)
    say("It will not be suggested again.")


@app.command()
def savings(
    timezone: Annotated[
        str | None, typer.Option(help="In which to look for regular times. Default: this machine's.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what components have saved, and what could be scheduled."""
    from agentevolver.extension import FIGURES
    from agentevolver.schedule import local_zone

    from .results import SavingsOverview

    result = request(SavingsOverview, "savings.get", timezone=timezone or local_zone())
    if as_json:
        print_json(result)
        return
    rows: list[tuple[object, ...]] = [
        (f"{each.kind}/{each.name}", each.before.tasks, each.with_it.tasks, *each.saved.figures())
        for each in result.components
        if each.saved
    ]
    if result.other_learning.tasks:
        rows.append(("Other learning", "-", "-", *result.other_learning.figures(-1)))
    if rows:
        rows.append(("In all", "-", result.saved.tasks, *result.saved.figures()))
    headings = ["component", "tasks before", "tasks with it", *(f"{each} saved" for each in FIGURES)]
    print_table(headings, rows, "No component has taken over repeated work yet.")
    for offer in result.offers:
        arguments = "JSON" if offer.arguments is None else json.dumps(offer.arguments, ensure_ascii=False)
        flags = ("--tool", offer.tool, "--cron", offer.cron, "--timezone", offer.timezone)
        say(f"\nThe work of {offer.tool} comes at regular times: {offer.when}. To schedule it:")
        say(f"  agentevolver schedule create {shlex.join([offer.tool, *flags, '--arguments', arguments])}")
        say("If it works on your files, add -w and their folder.")
