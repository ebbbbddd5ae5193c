"""`agentevolver token`."""

from typing import Annotated, Literal

import typer

from .connecting import request
from .output import print_json, print_table, remark, say
from .types import AsJson

app = typer.Typer(name="token", help="Let people in, and shut them out.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The user whom the token identifies.")]


@app.command()
def create(
    name: Name,
    role: Annotated[
        Literal["user", "operator"], typer.Option(help="A user sees only their own sessions.")
    ] = "user",
    tenant: Annotated[str, typer.Option(help="The group of users that this one belongs to.")] = "",
    as_json: AsJson = False,
) -> None:
    """Create a token, and print it this once."""
    result = request("token.create", name=name, role=role, tenant=tenant)
    if as_json:
        print_json(result)
    else:
        remark(f"The {role} token for {name}. Only its hash is kept, so copy it now.")
        say(result["token"])


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the named tokens."""
    result = request("token.list")
    if as_json:
        print_json(result)
    else:
        columns = ["name", "role", "tenant", "created_at", "connections"]
        rows = [[token[column] for column in columns] for token in result["tokens"]]
        print_table(columns, rows, "There are no named tokens. Make one with: agentevolver token create NAME")


@app.command()
def revoke(name: Name) -> None:
    """Revoke a token, and close its open connections."""
    request("token.revoke", name=name)
    say(f"Revoked the token of {name}.")
