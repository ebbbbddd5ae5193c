"""`agentevolver token`."""

import sys
from contextlib import ExitStack
from typing import Annotated, Literal

import typer

from agentevolver.terminal import (
    AsJson,
    asynchronous,
    load_config,
    print_json,
    print_table,
    remark,
    request,
    say,
    target,
)

app = typer.Typer(name="token", help="Let people in, and shut them out.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The user whom the token identifies.")]


@app.command()
def create(
    name: Name,
    role: Annotated[
        Literal["user", "operator"], typer.Option(help="A user sees only their own sessions.")
    ] = "user",
    tenant: Annotated[str, typer.Option(help="The group of users that this one belongs to.")] = "",
    inherit: Annotated[
        bool,
        typer.Option(
            "--inherit", help="If the name was used before, pass on its sessions and memory unasked."
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Create a token, and print it this once. It asks first if the name has been used before."""
    from agentevolver.capability import Conflict

    from .types import NewToken

    try:
        result = request(NewToken, "token.create", name=name, role=role, tenant=tenant, inherit=inherit)
    except Conflict as used:
        if "inherits" not in used.details:
            raise
        if not sys.stdin.isatty():
            advice = "If it is the same person, add --inherit. Otherwise choose another name."
            raise Conflict(f"{used.message} {advice}", **used.details) from None
        remark(used.message)
        typer.confirm("Is it for the same person?", abort=True, err=True)
        result = request(NewToken, "token.create", name=name, role=role, tenant=tenant, inherit=True)
    if as_json:
        print_json(result)
    else:
        remark(f"The {role} token for {name}. Only its hash is kept, so copy it now.")
        say(result.token)


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the named tokens."""
    from .types import TokenList

    result = request(TokenList, "token.list")
    if as_json:
        print_json(result)
    else:
        columns = ["name", "role", "tenant", "created_at", "connections"]
        rows = [
            [each.name, each.role, each.tenant, each.created_at, each.connections] for each in result.tokens
        ]
        print_table(columns, rows, "There are no named tokens. Make one with: agentevolver token create NAME")
        if held := ", ".join(each.name for each in result.tokens if each.held):
            say(f"On hold since a restore: {held}. Let each in with: agentevolver token confirm NAME")


@app.command()
def people(as_json: AsJson = False) -> None:
    """List who uses the server, with their role, last activity and spending in US dollars."""
    from agentevolver.meter import dollars

    from .types import People

    result = request(People, "user.list")
    if as_json:
        print_json(result)
        return
    rows = []
    for each in result.people:
        usd = (each.spent_today_usd, each.daily_cap_usd, each.last_30_days.cost_usd)
        amounts = ("-" if amount is None else dollars(amount) for amount in usd)
        rows.append([each.name, each.role, each.last_active_at or "-", *amounts])
    print_table(["name", "role", "last active", "today", "daily cap", "30 days"], rows)


@app.command()
def confirm(
    names: Annotated[list[str], typer.Argument(help="The users who should still have access.")],
) -> None:
    """Let in again the tokens that are on hold since a restore, or a plugin's users who were revoked."""
    from agentevolver.protocol import Result

    for name in names:
        request(Result, "token.confirm", name=name)
        say(f"The token of {name} works.")


@app.command()
def revoke(name: Name) -> None:
    """Revoke a token, close its connections, and end its user's tasks and background jobs."""
    from agentevolver.protocol import Result

    if target.url or not _revoke_in_idle_home(name):
        request(Result, "token.revoke", name=name)
    say(f"Revoked the token of {name}, and ended their tasks and jobs.")


@asynchronous
async def _revoke_in_idle_home(name: str) -> bool:
    """Revoke without a gateway if none is running, since starting one would first resume the user's tasks."""
    from agentevolver.capability import Conflict
    from agentevolver.client import Address
    from agentevolver.config import find_home
    from agentevolver.runtime import lock_home
    from agentevolver.store import open_store

    from .server import revoke_token

    if Address.find(find_home(target.home)):
        return False
    config = load_config()
    if config.settings.temporal_address:  # Workers elsewhere may be running, and a gateway runs no task.
        return False
    with ExitStack() as stack:
        try:
            stack.enter_context(lock_home(config.home))
        except Conflict:
            return False
        store = await open_store(config.home, config.settings.database_url)
        try:
            await revoke_token(store, name)
        finally:
            await store.close()
    return True
