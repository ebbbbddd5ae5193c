"""`agentevolver network`."""

from typing import Annotated

import typer

from agentevolver.terminal import AsJson, print_json, print_table, request, say

app = typer.Typer(
    name="network", help="Choose the hosts that commands reach without asking.", no_args_is_help=True
)

Hosts = Annotated[list[str], typer.Argument(metavar="HOST...", help="Such as pypi.org or *.npmjs.org.")]
Session = Annotated[str | None, typer.Option("--session", help="A session's id. Default: all of yours.")]
User = Annotated[str | None, typer.Option(help="Whose sessions. Default: yours.")]


@app.command("list")
def list_(
    session: Annotated[str | None, typer.Option(help="Add the hosts of the session with this id.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the allowed hosts. An operator sees everyone's."""
    from .results import AllowedHosts

    result = request(AllowedHosts, "network.list", session_id=session)
    if as_json:
        print_json(result)
    else:
        whom = {"server": "everyone, by network.allow_hosts", "session": "this session"}
        rows = [[each.host, each.user or whom[each.scope]] for each in result.hosts]
        print_table(["host", "allowed for"], rows, "No host is allowed, so each one asks.")


@app.command()
def allow(hosts: Hosts, session: Session = None, user: User = None) -> None:
    """Let commands and fetch_page reach hosts without asking."""
    from .results import ChangedHosts

    result = request(ChangedHosts, "network.allow", hosts=hosts, session_id=session, user=user)
    say(f"Allowed {', '.join(result.hosts)}.")


@app.command()
def withdraw(hosts: Hosts, session: Session = None, user: User = None) -> None:
    """Have hosts ask again."""
    from .results import ChangedHosts

    result = request(ChangedHosts, "network.withdraw", hosts=hosts, session_id=session, user=user)
    say(f"Withdrew {', '.join(result.hosts)}.")
