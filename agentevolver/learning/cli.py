"""`agentevolver suggestion`."""

from typing import Annotated

import typer

from agentevolver.terminal import (
    AsJson,
    Model,
    ask,
    asynchronous,
    connect,
    print_json,
    print_table,
    request,
    say,
)

app = typer.Typer(
    name="suggestion",
    help="See what recurs in your work, and have a tool written for it.",
    no_args_is_help=True,
)

Which = Annotated[str, typer.Argument(metavar="SUGGESTION", help="Its id.")]


@app.command("list")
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


@app.command()
@asynchronous
async def accept(suggestion: Which, model: Model = None, as_json: AsJson = False) -> None:
    """Start the task that writes it."""
    from .results import Accepted

    async with connect() as client:
        accepted = await ask(client, Accepted, "suggestion.accept", suggestion_id=suggestion, model=model)
    if as_json:
        print_json(accepted)
    else:
        say(f"It is being written. To watch: agentevolver chat --resume {accepted.session_id}")


@app.command()
@asynchronous
async def dismiss(suggestion: Which) -> None:
    """Stop suggesting it."""
    async with connect() as client:
        await client.call("suggestion.dismiss", suggestion_id=suggestion)
    say("It will not be suggested again.")
