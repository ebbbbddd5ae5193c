"""An operator's decisions."""

import re
import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from agentevolver.terminal import AsJson, asynchronous, remark, request

from .component import Component, Name, Reason, Version, opened
from .granting import prepare_grant
from .reporting import conclude, tell

if TYPE_CHECKING:
    from ..results import LiveVersion, RolledBack

app = typer.Typer()

Chosen = Annotated[
    str | None, typer.Argument(help="A number, or a digest's start. Needed if more than one version waits.")
]
Examine = Annotated[bool, typer.Option("--examine", help="Have the examiner, a model, write held-out cases.")]
Grant = Annotated[bool, typer.Option("--grant", help="First give it what it asks for, if it waits for that.")]
Resend = Annotated[
    bool, typer.Option("--resend", help="If it has the whole network, let inherited cases use it for real.")
]


@app.command()
@asynchronous
async def promote(
    name: Name,
    version: Chosen = None,
    *,
    grant: Grant = False,
    bring_back: Annotated[bool, typer.Option("--bring-back", help="Although it was rolled back.")] = False,
    accept_changes: Annotated[
        bool, typer.Option("--accept-changes", help="Although calls recorded since get other answers.")
    ] = False,
    note: Annotated[str, typer.Option(help="For the history.")] = "",
    as_json: AsJson = False,
) -> None:
    """Make a version live. It must have passed the gate on top of what is live now."""
    async with opened(name) as component:
        chosen = await component.version_to_accept(version)
        if grant:
            await prepare_grant(component, chosen.digest)
        flags = {"grant": grant, "bring_back": bring_back, "accept_changes": accept_changes, "note": note}
        result = await _promote(component, chosen.digest, flags, may_ask=sys.stdin.isatty() and not as_json)
    _tell_live(component, result, as_json)


@app.command()
@asynchronous
async def rollback(
    name: Name,
    to: Annotated[str | None, typer.Option(metavar="VERSION", help="Default: the one live before.")] = None,
    reason: Reason = "",
    as_json: AsJson = False,
) -> None:
    """Go back to an earlier version. Rolling back the only one withdraws the component."""
    from ..results import RolledBack

    async with opened(name) as component:
        move = {"to": await component.digest(to), "expected_live": component.detail.live, "reason": reason}
        result = await component.ask(RolledBack, "extension.rollback", **move)
    _tell_rolled_back(component, result, as_json)


@app.command()
@asynchronous
async def withdraw(name: Name, reason: Reason = "", as_json: AsJson = False) -> None:
    """Roll back every version, so that none is live. Nothing is deleted."""
    from ..results import RolledBack

    async with opened(name) as component:
        result = await component.ask(RolledBack, "extension.withdraw", reason=reason)
    _tell_rolled_back(component, result, as_json)


@app.command()
@asynchronous
async def reject(
    name: Name,
    version: Version = None,
    *,
    reason: Annotated[str, typer.Option(help="Why. Its author is told.")],
    as_json: AsJson = False,
) -> None:
    """Turn a version down. Its drafts stop answering."""
    from agentevolver.protocol import Result

    async with opened(name) as component:
        chosen = await component.version(version)
        result = await component.ask(Result, "extension.reject", digest=chosen.digest, reason=reason)
    tell(result, f"Rejected version {chosen.version} of the {component}.", as_json)


@app.command()
@asynchronous
async def revise(
    name: Name,
    version: Version = None,
    *,
    note: Annotated[str, typer.Option(help="What should change.")] = "",
    comment: Annotated[
        list[str] | None, typer.Option(metavar="'FILE:LINE: TEXT'", help="A comment on one line.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Request changes: have an agent propose a version that meets your comments."""
    from ..results import RepairTask

    comments = [_line_comment(each) for each in comment or ()]
    async with opened(name) as component:
        digest = (await component.version(version)).digest
        task = await component.ask(
            RepairTask, "extension.revise", digest=digest, note=note, comments=comments
        )
    tell(task, f"An agent is revising it in the session {task.session_id}. See `ext inbox` later.", as_json)


@app.command()
@asynchronous
async def verify(
    name: Name,
    version: Version = None,
    examine: Examine = False,
    resend: Resend = False,
    as_json: AsJson = False,
) -> None:
    """Run the gate again, on top of what is live now. Exits with 1 unless the version passes."""
    from agentevolver.component import ProposalReport

    async with opened(name) as component:
        chosen = await component.version(version)
        report = await component.ask(
            ProposalReport, "extension.verify", digest=chosen.digest, examine=examine, resend=resend
        )
    conclude(report, as_json)


@app.command()
@asynchronous
async def grant(name: Name, version: Chosen = None, as_json: AsJson = False) -> None:
    """Give a version the hosts, secrets and packages that it asks for, and run the gate on it."""
    from agentevolver.component import ProposalReport

    async with opened(name) as component:
        chosen = await component.version_to_accept(version)
        await prepare_grant(component, chosen.digest)
        report = await component.ask(ProposalReport, "extension.grant", digest=chosen.digest)
    conclude(report, as_json)


@app.command()
def policy(
    policy: Annotated[Literal["manual", "auto"] | None, typer.Argument()] = None, as_json: AsJson = False
) -> None:
    """Show or set who promotes: an operator, or under auto the runtime, on independent evidence."""
    from agentevolver.config import Setting
    from agentevolver.settings import ConfigChange

    if policy and request(ConfigChange, "config.set", key="evolution.policy", value=policy).overridden:
        remark("A variable overrides evolution.policy, so the file's value is not in force.")
    in_force = request(Setting, "config.get", key="evolution.policy").value
    tell({"policy": in_force}, str(in_force), as_json)


@app.command()
@asynchronous
async def lock(name: Name, as_json: AsJson = False) -> None:
    """Let no version of a component go live but by `ext promote` or the dashboard, and no draft stand in."""
    from agentevolver.protocol import Result

    async with opened(name) as component:
        result = await component.ask(Result, "extension.lock")
    tell(result, f"Locked the {component}.", as_json)


@app.command()
@asynchronous
async def unlock(name: Name, as_json: AsJson = False) -> None:
    """Undo `ext lock`."""
    from agentevolver.protocol import Result

    async with opened(name) as component:
        result = await component.ask(Result, "extension.lock", locked=False)
    tell(result, f"Unlocked the {component}.", as_json)


@app.command()
@asynchronous
async def unflag(name: Name, as_json: AsJson = False) -> None:
    """Clear the flag that a crash or a failed case left on a component."""
    from agentevolver.protocol import Result

    async with opened(name) as component:
        result = await component.ask(Result, "extension.unflag")
    tell(result, f"The {component} is no longer flagged.", as_json)


@app.command()
@asynchronous
async def reset_tries(name: Name, as_json: AsJson = False) -> None:
    """Give a component's authors their day's tries at the secret cases again."""
    from agentevolver.protocol import Result

    async with opened(name) as component:
        result = await component.ask(Result, "extension.tries.reset")
    tell(result, f"The {component} has its tries again.", as_json)


def _line_comment(given: str) -> dict[str, object]:
    if not (parts := re.fullmatch(r"(.+?):([0-9]{1,9}):(.+)", given, re.DOTALL)):
        raise typer.BadParameter("Write a comment as 'tool.py:12: Handle an empty list.'")
    return {"path": parts[1], "line": int(parts[2]), "text": parts[3].strip()}


async def _promote(
    component: Component, digest: str, flags: dict[str, object], *, may_ask: bool
) -> "LiveVersion":
    from agentevolver.capability import AgentEvolverError

    from ..results import LiveVersion

    try:
        return await component.ask(LiveVersion, "extension.promote", digest=digest, **flags)
    except AgentEvolverError as error:
        if error.details.get("confirm") != "bring_back":
            raise
        if not may_ask:
            raise type(error)(
                f"{error.message} To promote it anyway, add --bring-back.", **error.details
            ) from None
        remark(error.message)
    typer.confirm("Bring it back?", abort=True, err=True)
    return await _promote(component, digest, flags | {"bring_back": True}, may_ask=False)


def _tell_rolled_back(component: Component, result: "RolledBack", as_json: bool) -> None:
    _tell_live(component, result, as_json)
    if result.affected and not as_json:
        remark(result.in_words())


def _tell_live(component: Component, now: "LiveVersion", as_json: bool) -> None:
    live = f"Version {now.live_version} of the {component} is live."
    tell(now, live if now.live else f"The {component} is withdrawn: no version is live.", as_json)
