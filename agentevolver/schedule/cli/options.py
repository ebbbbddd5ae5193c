"""The options that `schedule create` and `schedule update` share, and the fields that they stand for."""

import inspect
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from agentevolver.terminal import Agent, AsJson, Mode, Model, target

if TYPE_CHECKING:
    from ..results import ScheduleInfo

_UNITS_S = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}

Cron = Annotated[str | None, typer.Option(help='Five fields, such as "0 8 * * MON-FRI".')]
Timezone = Annotated[str | None, typer.Option(help="Such as Europe/Berlin. Default: this machine's.")]
Every = Annotated[str | None, typer.Option(help="An interval, such as 90s, 15m, 2h or 1d.")]
At = Annotated[str | None, typer.Option(help="One time, such as 2030-01-31T08:00.")]
Webhook = Annotated[bool, typer.Option("--webhook", help="Run at each POST to its address.")]
Content = Annotated[str | None, typer.Option(help="A request for an agent.")]
ToolName = Annotated[str | None, typer.Option(help="A tool to call, with no model.")]
Arguments = Annotated[str | None, typer.Option(help="The tool's arguments, as a JSON object.")]
BodyArgument = Annotated[str | None, typer.Option(help="The tool's argument that gets a webhook's body.")]
BodyAs = Annotated[
    Literal["text", "json", "file"] | None, typer.Option(help="How it gets it. Default: text.")
]
Repair = Annotated[bool | None, typer.Option(help="If the tool crashes, have an agent propose a fix.")]
Folder = Annotated[
    Path | None, typer.Option("--workspace", "-w", help="The folder to work in. Default: one of its own.")
]
FolderName = Annotated[str | None, typer.Option(help="A folder that the operator offers.")]
MaxCost = Annotated[float | None, typer.Option(help="What one run may cost, in US dollars.")]
MaxTime = Annotated[float | None, typer.Option(help="How long one run may work.")]
Hosts = Annotated[list[str] | None, typer.Option(help="A host that it reaches without asking. Repeatable.")]
DeliverTo = Annotated[str | None, typer.Option(help="channel:chat, an http or https address, or none.")]
DeliverWhen = Annotated[
    Literal["always", "failure", "changed"] | None, typer.Option(help="What is delivered. Default: always.")
]
Files = Annotated[list[str] | None, typer.Option(help="A file of the workspace to deliver too. Repeatable.")]
AskSecret = Annotated[
    bool, typer.Option("--ask-secret", help="Read the webhook's secret from the keyboard or standard input.")
]


def _shared(
    cron: Cron = None,
    timezone: Timezone = None,
    every: Every = None,
    at: At = None,
    webhook: Webhook = False,
    content: Content = None,
    agent: Agent = None,
    model: Model = None,
    tool: ToolName = None,
    arguments: Arguments = None,
    body_argument: BodyArgument = None,
    body_as: BodyAs = None,
    repair: Repair = None,
    workspace: Folder = None,
    workspace_name: FolderName = None,
    mode: Mode = None,
    max_cost_usd: MaxCost = None,
    max_time_s: MaxTime = None,
    allow_host: Hosts = None,
    deliver_to: DeliverTo = None,
    deliver_when: DeliverWhen = None,
    deliver_file: Files = None,
    ask_secret: AskSecret = False,
    as_json: AsJson = False,
) -> None:
    """Its parameters are the options."""


def with_shared(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the shared options, which it receives in its last parameter, `**given`."""
    *own, _ = inspect.signature(command).parameters.values()
    shared = inspect.signature(_shared).parameters.values()
    vars(command)["__signature__"] = inspect.Signature([*own, *shared])
    return command


def plain_fields(options: dict[str, Any]) -> dict[str, Any]:
    from agentevolver.capability import AgentEvolverError, InvalidRequest
    from agentevolver.protocol import parse_json

    from ..types import Definition

    fields = {name: value for name, value in options.items() if name in Definition.model_fields}
    fields |= {"webhook": options["webhook"] or None, "allow_hosts": options["allow_host"] or None}
    if every := options["every"]:
        if not (found := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([smhd]?)", every)):
            raise InvalidRequest("Write --every as a number and a unit, such as 90s, 15m, 2h or 1d.")
        fields["every_s"] = float(found[1]) * _UNITS_S[found[2]]
    if options["arguments"] is not None:
        try:
            fields["arguments"] = parse_json(options["arguments"].encode(errors="surrogateescape"))
        except AgentEvolverError as error:
            raise InvalidRequest(f"--arguments: {error.message}") from None
    if folder := options["workspace"]:
        fields["workspace"] = str(folder if target.url else folder.expanduser().absolute())
    if options["ask_secret"]:
        typed = typer.prompt("Secret", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.read()
        fields["secret"] = typed.strip()
    return {name: value for name, value in fields.items() if value is not None}


def budget(options: dict[str, Any], before: "ScheduleInfo | None") -> dict[str, Any]:
    given = {name: options[name] for name in ("max_cost_usd", "max_time_s") if options[name] is not None}
    return (
        {"budget": (before.budget.model_dump() if before and before.budget else {}) | given} if given else {}
    )


def delivery(options: dict[str, Any], before: "ScheduleInfo | None") -> dict[str, Any]:
    from agentevolver.capability import InvalidRequest

    if (to := options["deliver_to"]) == "none":
        return {"delivery": None}
    given = {"when": options["deliver_when"], "files": options["deliver_file"]}
    given = {name: value for name, value in given.items() if value}
    if to:
        channel, _, chat = to.partition(":")
        if not (channel and chat):
            raise InvalidRequest("Write --deliver-to as channel:chat, an http or https address, or none.")
        posts = channel in ("http", "https")
        given |= (
            {"url": to, "channel": None, "chat": None}
            if posts
            else {"url": None, "channel": channel, "chat": chat}
        )
    earlier = before.delivery.model_dump() if before and before.delivery else {}
    if given and not (to or earlier):
        raise InvalidRequest("--deliver-when and --deliver-file go with --deliver-to.")
    return {"delivery": earlier | given} if given else {}


def in_flags(message: str) -> str:
    """Return the server's refusal with each field that it names spelt as the option that gives it."""
    names = {name: name for name in inspect.signature(_shared).parameters} | {"every_s": "every"}
    for field, name in names.items():
        flag = f"--{name.replace('_', '-')}"
        message = re.sub(rf"`{field}`|^{field}(?=:)", flag, message)
    return message
