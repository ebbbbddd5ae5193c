"""`agentevolver new`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from agentevolver.terminal import command_owners, remark, say

from .types import Kind, checked_name

app = typer.Typer()


@app.command()
def new(
    kind: Annotated[Kind, typer.Argument()],
    name: Annotated[str | None, typer.Argument(help="Default: my_tool, my-skill and so on.")] = None,
    parent: Annotated[
        Path, typer.Option("--in", metavar="FOLDER", help="Where to make its folder. Default: here.")
    ] = Path(),
) -> None:
    """Write a working example with its cases, in a new folder, for you to edit.

    A project is a web application with an agent in it.
    A module is part of AgentEvolver itself, so it is written into the checkout that you are in.
    """
    from .server import check_module_name, package_at, write_example

    try:
        name = checked_name(kind, name)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    parent = parent.expanduser()
    if kind == "module":
        parent = package_at(parent)
        if not (parent / name).exists():
            check_module_name(name, set(command_owners()))
    folder = parent / name
    for file in write_example(kind, name, folder):
        say(str(file))
    path = shlex.quote(str(folder if folder.is_absolute() else f"./{folder}"))
    if kind == "module":
        remark(f"Restart any gateway, then try it: agentevolver {name} list")
        remark("Before you commit it: make format generate")
    elif kind == "plugin":
        remark(f"Install it beside agentevolver: pip install -e {path} && agentevolver plugin enable {name}")
    elif kind == "project":
        remark(f"Test it, with no key: cd {path} && pip install -r requirements.txt && pytest")
        remark("Its README.md says how to run it.")
    else:
        remark(f"Put it through the gate: agentevolver ext propose {path}")
