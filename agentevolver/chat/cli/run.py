"""`agentevolver run`."""

import os
import select
import sys
from contextlib import suppress
from io import TextIOWrapper
from typing import TYPE_CHECKING, Annotated

import typer

from agentevolver.terminal import (
    Agent,
    Fresh,
    Latest,
    Mode,
    Model,
    Resume,
    Workspace,
    ask,
    asynchronous,
    connect,
    remark,
)

if TYPE_CHECKING:
    from agentevolver.client import Client

MAX_INPUT_BYTES = 2 * 1024 * 1024
SILENT_INPUT_S = 3

app = typer.Typer()


@app.command()
def run(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[REQUEST]", help="Standard input is added to it.")
    ] = None,
    workspace: Workspace = None,
    fresh: Fresh = False,
    resume: Resume = None,
    latest: Latest = False,
    model: Model = None,
    api_key_env: Annotated[
        str | None,
        typer.Option(
            metavar="VARIABLE",
            help="The environment variable that holds this task's own key for --model. "
            "The gateway must list the address in models.task_addresses.",
        ),
    ] = None,
    base_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Where to send that key. Default: the provider's address."),
    ] = None,
    agent: Agent = None,
    mode: Mode = None,
    auto_approve: Annotated[
        bool, typer.Option("--auto-approve", help="Allow every call and plan that asks. Never a grant.")
    ] = False,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST", help="Let the session reach this host without asking. Repeatable."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the task's events, one a line.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress on standard error.")] = False,
) -> None:
    """Run one task and print its answer.

    Exits with 0 if the task completed, 1 if it failed, 2 for a wrong command and 130 if it was cancelled.
    """
    own_key = _own_key(model, api_key_env, base_url)
    content = "\n\n".join(filter(str.strip, [" ".join(words or ()), _piped_text()]))
    if not content:
        raise typer.BadParameter('Say what to do, as in: agentevolver run "Summarise README.md"')

    from agentevolver.broker import checked_hosts
    from agentevolver.capability import AgentEvolverError, Unavailable
    from agentevolver.session import choose_folder, choose_model, open_session

    from ..one_shot import OneShot

    if isinstance(sys.stdout, TextIOWrapper) and sys.stdout.encoding == "ascii":
        sys.stdout.reconfigure(encoding="utf-8")  # As under cron. An answer bound for a file must be whole.
    hosts = checked_hosts(allow_host or ())
    folder = choose_folder(workspace, fresh=fresh)

    async def work() -> int:
        async with connect() as client:
            session_id = (await open_session(client, folder, resume, latest, mode)).session_id
            task = OneShot(client, session_id, auto_approve=auto_approve, as_json=as_json, quiet=quiet)
            try:
                if hosts:
                    await client.call("network.allow", hosts=list(hosts), session_id=session_id)
                chosen = await choose_model(client, model)
                return await task.run(content=content, model=chosen, agent=agent, **own_key)
            except AgentEvolverError as error:
                # Without a gateway, the task may have been taken all the same.
                if not (resume or latest or isinstance(error, Unavailable)):
                    await _delete_if_unused(client, session_id)
                raise

    raise typer.Exit(asynchronous(work)())


async def _delete_if_unused(client: "Client", session_id: str) -> None:
    """Otherwise a script whose requests are refused would add an empty session each time."""
    from agentevolver.capability import AgentEvolverError
    from agentevolver.session import SessionInfo

    with suppress(AgentEvolverError):
        # A session is named after its first request.
        if not (await ask(client, SessionInfo, "session.get", session_id=session_id)).name:
            await client.call("session.delete", session_id=session_id)


def _own_key(model: str | None, variable: str | None, base_url: str | None) -> dict[str, str | None]:
    """Return the parameters of `task.submit` that give the task its own key, if it brings one."""
    if variable is None and base_url is None:
        return {}
    if variable is None or not model:
        raise typer.BadParameter("A task with its own key or address needs both --model and --api-key-env.")
    # It is removed, so that a gateway which this command starts does not keep the key as its own.
    if not (key := os.environ.pop(variable, "").strip()):
        # The name is not repeated, in case the key itself was given by mistake.
        raise typer.BadParameter("--api-key-env takes the name of an exported variable that holds the key.")
    return {"api_key": key, "base_url": base_url}


def _piped_text() -> str:
    from agentevolver.capability import InvalidRequest, TooLarge
    from agentevolver.config import decode_text

    if sys.stdin is None or sys.stdin.isatty():
        return ""
    if not select.select([sys.stdin], [], [], SILENT_INPUT_S)[0]:
        remark("Waiting for standard input. If there is none, add </dev/null.")
    data = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise TooLarge("Standard input is over 2 MiB. Save it in the folder, and name the file instead.")
    text = decode_text(data)
    if "\0" in text:
        raise InvalidRequest("Standard input is not text. Save it in the folder, and name the file instead.")
    return text.strip("\n")
