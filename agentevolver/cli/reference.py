"""Writes docs/cli.md from the commands themselves: `python -m agentevolver.cli.reference > docs/cli.md`."""

import inspect
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from typer.main import get_command

from .server import build

HEAD = """\
# Commands

This page is generated. After changing a command, run `python -m agentevolver.cli.reference > docs/cli.md`.
[The terminal](terminal.md) is the guide.

Every command takes `--help`. `--home`, `--env-file` and `--url` may stand anywhere on the line."""


def render_reference() -> str:
    return "\n\n".join([HEAD, *_sections(get_command(build()), "agentevolver")]) + "\n"


def _sections(command: Any, path: str) -> Iterator[str]:
    shown = [each for each in command.params if not getattr(each, "hidden", False)]
    subcommands = {name: each for name, each in getattr(command, "commands", {}).items() if not each.hidden}
    words = [_spelling(each) for each in shown if each.param_type_name == "argument"]
    yield f"{'#' * max(2, len(path.split()))} `{' '.join([path, *words])}`"
    yield inspect.cleandoc(command.help or "")
    if rows := [f"| `{_cell(_spelling(each))}` | {_cell(each.help)} |" for each in shown if each.help]:
        yield "\n".join(["| Parameter | Meaning |", "| --- | --- |", *rows])
    for name in sorted(subcommands):
        yield from _sections(subcommands[name], f"{path} {name}")


def _spelling(parameter: Any) -> str:
    annotation = parameter.type_descriptor.annotation
    choices = "|".join(get_args(annotation)) if get_origin(annotation) is Literal else None
    value = str(parameter.metavar or choices or parameter.name.upper()).strip("[]")
    if parameter.param_type_name == "argument":
        value += "…" * (parameter.nargs == -1)
        return value if parameter.required else f"[{value}]"
    flags = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return flags if parameter.is_flag else f"{flags} {value}"


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    print(render_reference(), end="")
