"""Calling an evolved tool, and going back to its real calls."""

import json
import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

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
    say,
)

from .component import SHORT_ID_CHARS, Component, Name, opened
from .reporting import tell

if TYPE_CHECKING:
    from agentevolver.client import Client
    from agentevolver.component import RecordedCall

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
            "It sends its hosts no write. If it has the whole network, it uses that for real."
        ),
    ] = None,
    http: Annotated[
        str | None,
        typer.Option(help="With --version, answers to its requests, as the JSON of a case's http."),
    ] = None,
    each: Annotated[
        str | None,
        typer.Option(
            metavar="NAME=GLOB",
            help="Call it once for each file that matches, as in 'path=in/*.pdf'. "
            "The folder is this one, unless --workspace names another.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="With --each, write the results to this file.")
    ] = None,
    form: Annotated[
        Literal["jsonl", "csv"] | None,
        typer.Option("--format", help="With --each. Default: csv for an --output named .csv, else jsonl."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Call a tool as a model would, and print its answer. Exits with 1 if it refuses or crashes."""
    from agentevolver.tool import ToolAnswer

    from ..results import TryResult

    if workspace and version:
        raise typer.BadParameter("Give --workspace or --version, not both.")
    if http and not version:
        raise typer.BadParameter("--http goes with --version.")
    given = _parsed(arguments)
    if each is not None:
        if version:
            raise typer.BadParameter("Give --each or --version, not both.")
        if output and output.suffix.lower() in (".xlsx", ".xls", ".ods"):
            raise typer.BadParameter("It cannot write a workbook. Name a .csv file, which spreadsheets open.")
        as_csv = form == "csv" if form else bool(output and output.suffix.lower() == ".csv")
        await _call_each(name, each, given, workspace, output, as_csv=as_csv)
        return
    if output or form:
        raise typer.BadParameter("--output and --format go with --each.")
    answer: TryResult | ToolAnswer
    async with connect() as client:
        if version:
            tool = await Component.find(client, name)
            answer = await tool.ask(
                TryResult,
                "extension.try",
                digest=await tool.digest(version),
                arguments=given,
                http=_answers(http),
            )
        else:
            session_id = await _session_on(client, workspace) if workspace else None
            answer = await ask(
                client, ToolAnswer, "tool.call", name=name, arguments=given, session_id=session_id
            )
    if as_json:
        print_json(answer)
    else:
        (say if answer.success else remark)(answer.message)
    if not answer.success:
        if not (workspace or version) and _names_a_file(given):
            remark("It ran in an empty folder. To give it this one, add: -w .")
        raise typer.Exit(1)


@app.command()
@asynchronous
async def calls(name: Name, as_json: AsJson = False) -> None:
    """List a tool's recorded calls, newest first."""
    from ..results import RecordedCalls

    async with opened(name) as component:
        result = await component.ask(RecordedCalls, "extension.calls")
    if as_json:
        print_json(result)
        return
    rows = (
        (
            each.recorded_call[:SHORT_ID_CHARS],
            each.at,
            each.version,
            each.outcome,
            json.dumps(each.arguments, ensure_ascii=False)[:MAX_SHOWN_CHARS],
            each.result[:MAX_SHOWN_CHARS],
        )
        for each in result.calls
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

    from ..results import RepairTask

    if session and not call:
        raise typer.BadParameter("With --session, name the call by its call_id.")
    async with opened(name) as component:
        if session:
            session_id: str | None = (await find_session(component.client, session)).session_id
        else:
            failure = await _recorded_failure(component, call or "")
            session_id, call = failure.session_id, failure.call_id
        where = {"session_id": session_id, "call_id": call}
        task = await ask(component.client, RepairTask, "extension.repair", **where, model=model)
    tell(task, f"Started. Follow it with: agentevolver chat --resume {task.session_id}", as_json)


async def _recorded_failure(component: Component, start: str) -> "RecordedCall":
    from agentevolver.capability import NotFound

    from ..results import RecordedCalls

    for each in (await component.ask(RecordedCalls, "extension.calls")).calls:
        if each.outcome != "answered" and each.call_id and each.recorded_call.startswith(start):
            return each
    raise NotFound(f"No failed call of the {component} is recorded{f' as {start}' if start else ''}.")


async def _call_each(
    name: str,
    each: str,
    given: dict[str, object],
    workspace: Path | None,
    output: Path | None,
    *,
    as_csv: bool,
) -> None:
    from agentevolver.session import choose_folder

    from .bulk import expand, run_batch, write_csv, write_lines

    if (chosen := choose_folder(workspace, quiet=True)) is None:
        raise typer.BadParameter("Name the folder that holds the files, as in: -w .")
    folder = Path(chosen).resolve()
    batch = expand(each, given, folder, output)
    # Checked first, or the calls would have their effects and their results would be lost.
    if output and (output.is_dir() or not os.access(output if output.exists() else output.parent, os.W_OK)):
        raise typer.BadParameter(f"{output} cannot be written.")
    async with connect() as client:
        summary, answers = await run_batch(client, name, batch, await _session_on(client, folder))
    # Without a byte order mark, Excel reads UTF-8 as the system's own encoding.
    encoding = "utf-8-sig" if as_csv else "utf-8"
    with output.open("w", encoding=encoding, newline="") if output else nullcontext(sys.stdout) as file:
        (write_csv if as_csv else write_lines)(batch, answers, file)
    remark(summary)
    if not all(answer.success for answer in answers):
        raise typer.Exit(1)


def _answers(http: str | None) -> object:
    try:
        return json.loads(http or "[]")
    except (ValueError, RecursionError) as error:
        raise typer.BadParameter(f"--http is not JSON: {error}.") from None


def _parsed(arguments: str) -> dict[str, object]:
    try:
        given = json.loads(arguments)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise typer.BadParameter("""The arguments must be one JSON object, such as '{"year": 2000}'.""")
    return given


def _names_a_file(arguments: dict[str, object]) -> bool:
    return any(isinstance(each, str) and os.path.isfile(each) for each in arguments.values())


async def _session_on(client: "Client", workspace: Path) -> str:
    """Return this command's one session on a folder, which keeps its calls for replay and repair."""
    from agentevolver.session import SessionInfo, all_sessions, choose_folder

    folder = choose_folder(workspace)
    async for session in all_sessions(client, SOURCE):
        if session.workspace == folder:
            return session.session_id
    created = await ask(
        client, SessionInfo, "session.create", workspace=folder, source=SOURCE, name="ext call"
    )
    await client.call("session.mode.set", session_id=created.session_id, mode="auto")  # A person typed it.
    return created.session_id
