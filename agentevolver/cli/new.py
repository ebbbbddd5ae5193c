"""`agentevolver new`."""

import keyword
import re
import shlex
from pathlib import Path
from string import Template
from typing import Annotated, Literal

import typer

from .output import remark, say

MAX_NAME_CHARS = 40
"""Leaves room for an environment's actions, whose tools are named after it."""
EXAMPLES = Path(__file__).with_name("_examples")

app = typer.Typer()


@app.command()
def new(
    kind: Annotated[Literal["tool", "skill", "agent", "environment", "plugin"], typer.Argument()],
    name: Annotated[str | None, typer.Argument(help="Default: my_tool, my-skill and so on.")] = None,
    parent: Annotated[
        Path, typer.Option("--in", metavar="FOLDER", help="Where to make its folder. Default: here.")
    ] = Path(),
) -> None:
    """Write a working example with its cases, in a new folder, for you to edit."""
    from agentevolver.capability import Conflict, InvalidRequest

    name = _checked_name(kind, name)
    folder = parent.expanduser() / name
    try:
        folder.mkdir(parents=True)
        for example in sorted((EXAMPLES / kind).glob("*.in")):
            file = folder / example.stem.replace("NAME", name)
            file.write_text(Template(example.read_text("utf-8")).substitute(name=name), "utf-8")
            say(str(file))
    except FileExistsError:
        raise Conflict(f"{folder} exists already, and was left as it is. Choose another name.") from None
    except OSError as error:
        raise InvalidRequest(f"Cannot write {folder}: {error.strerror}.") from None
    path = shlex.quote(str(folder if folder.is_absolute() else f"./{folder}"))
    if kind == "plugin":
        remark(f"Install it beside agentevolver: pip install -e {path} && agentevolver plugin enable {name}")
    else:
        remark(f"Put it through the gate: agentevolver ext propose {path}")


def _checked_name(kind: str, name: str | None) -> str:
    # A skill's name follows the Agent Skills format. The others are also Python names.
    joint, joints = ("-", "hyphens") if kind == "skill" else ("_", "underscores")
    name = f"my{joint}{kind}" if name is None else name
    if len(name) > MAX_NAME_CHARS or not re.fullmatch(f"[a-z][a-z0-9]*({joint}[a-z0-9]+)*", name):
        raise typer.BadParameter(
            f"Name it with up to {MAX_NAME_CHARS} lowercase letters, digits and {joints}."
        )
    if kind == "tool" and keyword.iskeyword(name):
        raise typer.BadParameter(f"{name} is one of Python's keywords. Choose another name.")
    return name
