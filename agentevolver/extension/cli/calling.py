"""Calling an evolved tool, and going back to its real calls."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentevolver.terminal import AsJson, Model, asynchronous, connect, print_json, print_table, remark, say

from .component import SHORT_ID_CHARS, Component, Json, Name, opened
from .reporting import tell

if TYPE_CHECKING:
    from agentevolver.client import Client

SOURCE = "ext"
MAX_SHOWN_CHARS = 80

app = typer.Typer()


@app.command()
@asynchronous
async def call(
    name: Annotated[str, typer.Argument(help="A tool, or an environment's action as NAME_ACTION.")],
    arguments: Annotated[str, typer.Argument(help="A JSON object, such as '{\"year\": 2000}'.")] = "{}",
    workspace: Annotated[
        Path | None, typer.Option("--workspace", "-w", help="The folder to work on. Default: an empty one.")
    ] = None,
    version: Annotated[
        str | None,
        typer.Option(
            help="Try this version, live or not, in an empty folder. It is not counted. "
            "If it has the network, it uses it for real."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Call a tool as a model would, and print its answer. Exits with 1 if it refuses or crashes."""
    if workspace and version:
        raise typer.BadParameter("Give --workspace or --version, not both.")
    given = _parsed(arguments)
    async with connect() as client:
        if version:
            tool = await Component.find(client, name)
            answer = await tool.ask("try", digest=await tool.digest(version), arguments=given)
        else:
            session_id = await _session_on(client, workspace) if workspace else None
            answer = await client.call("tool.call", name=name, arguments=given, session_id=session_id)
    if as_json:
        print_json(answer)
    else:
        (say if answer["success"] else remark)(answer["message"])
    if not answer["success"]:
        if not (workspace or version) and _names_a_file(given):
            remark("It ran in an empty folder. To give it this one, add: -w .")
        raise typer.Exit(1)


@app.command()
@asynchronous
async def calls(name: Name, as_json: AsJson = False) -> None:
    """List a tool's recorded calls, newest first."""
    async with opened(name) as component:
        result = await component.ask("calls")
    if as_json:
        print_json(result)
        return
    rows = (
        (
            each["recorded_call"][:SHORT_ID_CHARS],
            *(each[key] for key in ("at", "version", "outcome")),
            json.dumps(each["arguments"], ensure_ascii=False)[:MAX_SHOWN_CHARS],
            each["result"][:MAX_SHOWN_CHARS],
        )
        for each in result["calls"]
    )
    print_table(["id", "time", "version", "outcome", "arguments", "result"], rows, "No call is recorded.")


@app.command()
@asynchronous
async def repair(
    name: Name,
    call: Annotated[
        str | None, typer.Argument(help="As `ext calls` lists it. Default: the last that failed.")
    ] = None,
    session: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Take CALL from this session's log, as an environment needs."),
    ] = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Start a task that is given a failed call and the source, and proposes a fix."""
    from agentevolver.session import find_session

    if session and not call:
        raise typer.BadParameter("With --session, name the call by its call_id.")
    async with opened(name) as component:
        if session:
            where = {
                "session_id": (await find_session(component.client, session))["session_id"],
                "call_id": call,
            }
        else:
            where = await _recorded_failure(component, call or "")
        task = await component.client.call("extension.repair", where, model=model)
    tell(task, f"Started. Follow it with: agentevolver chat --resume {task['session_id']}", as_json)


async def _recorded_failure(component: Component, start: str) -> Json:
    from agentevolver.capability import NotFound

    for each in (await component.ask("calls"))["calls"]:
        if each["outcome"] != "answered" and each["call_id"] and each["recorded_call"].startswith(start):
            return {key: each[key] for key in ("session_id", "call_id")}
    raise NotFound(f"No failed call of the {component} is recorded{f' as {start}' if start else ''}.")


def _parsed(arguments: str) -> Json:
    try:
        given = json.loads(arguments)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise typer.BadParameter("""The arguments must be one JSON object, such as '{"year": 2000}'.""")
    return given


def _names_a_file(arguments: Json) -> bool:
    return any(isinstance(each, str) and os.path.isfile(each) for each in arguments.values())


async def _session_on(client: "Client", workspace: Path) -> str:
    """Return this command's one session on a folder, which keeps its calls for replay and repair."""
    from agentevolver.session import choose_folder
    from agentevolver.terminal import listed

    folder = choose_folder(workspace)
    async for session in listed(client, "session.list", "sessions", source=SOURCE):
        if session["workspace"] == folder:
            return str(session["session_id"])
    created = await client.call("session.create", workspace=folder, source=SOURCE, name="ext call")
    await client.call("session.mode.set", session_id=created["session_id"], mode="auto")  # A person typed it.
    return str(created["session_id"])
