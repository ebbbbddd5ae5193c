"""`agentevolver secret`."""

import sys
from typing import Annotated

import typer

from agentevolver.terminal import AsJson, print_json, print_table, remark, request, say

MAX_INPUT_BYTES = 128 * 1024

app = typer.Typer(name="secret", help="Keep keys and passwords.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="As for a variable, such as ANTHROPIC_API_KEY.")]


@app.command("set")
def set_(name: Name) -> None:
    """Save a secret. It is asked for, or read from a pipe, and so stays out of the shell's history."""
    from agentevolver.config import decode_text

    from ..types import SecretEntry, SecretList

    if sys.stdin.isatty():
        if any(each.name == name for each in request(SecretList, "secret.list").secrets):
            typer.confirm(f"{name} is already saved. Replace it?", abort=True, err=True)
        value = typer.prompt("Value", hide_input=True, err=True)
    else:
        value = decode_text(sys.stdin.buffer.read(MAX_INPUT_BYTES))
    saved = request(SecretEntry, "secret.set", name=name, value=value)
    say(f"Saved {name}.")
    if saved.address:
        remark(f"It goes to {saved.address}, as the last one did. `agentevolver onboard` can change that.")
    if saved.overridden:
        remark(f"The gateway also has a variable named {name}, and uses that instead.")


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the names of the saved secrets."""
    from ..types import SecretList

    result = request(SecretList, "secret.list")
    if as_json:
        print_json(result)
    else:
        rows = [(each.name, "overridden by a variable" * each.overridden) for each in result.secrets]
        print_table(["name", "note"], rows, "No secret is saved. Save one with: agentevolver secret set NAME")


@app.command()
def delete(name: Name) -> None:
    """Delete a saved secret."""
    from agentevolver.protocol import Result

    request(Result, "secret.delete", name=name)
    say(f"Deleted {name}.")
