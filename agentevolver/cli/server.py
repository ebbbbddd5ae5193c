"""Gathering every module's commands, and running one."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer.core import TyperGroup

from agentevolver.terminal import command_owners, print_error, target

from .types import split_shared

EXIT_BROKEN_PIPE = 141


class _ByName(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        return sorted(self.commands)


def build(word: str | None = None) -> typer.Typer:
    """Return the command line. Given its first word, it builds only the part which that word needs."""
    root = typer.Typer(name="agentevolver", cls=_ByName, no_args_is_help=True, pretty_exceptions_enable=False)
    root.callback()(_choose_target)
    owners = command_owners(word)
    for app in [owners[word]] if word in owners else dict.fromkeys(owners.values()):
        listed_only = word == "--help" and isinstance(app.info.name, str)
        root.add_typer(typer.Typer(name=app.info.name, help=app.info.help) if listed_only else app)
    return root


def run(arguments: list[str]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a locale that lacks a character.
    shared, rest = split_shared(arguments)
    root = build(next(iter(rest), ""))
    try:
        root([*shared, *rest], prog_name="agentevolver")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(EXIT_BROKEN_PIPE)
    except Exception as error:
        from agentevolver.capability import AgentEvolverError, NotFound

        if isinstance(error, FileNotFoundError) and _folder_is_gone():
            error = NotFound("The current folder was deleted. Use cd to enter one that exists.")
        if not isinstance(error, AgentEvolverError):
            raise
        print_error(error, as_json="--json" in rest)
        sys.exit(1)


def _folder_is_gone() -> bool:
    try:
        Path.cwd()
    except FileNotFoundError:
        return True
    return False


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("agentevolver"))
        raise typer.Exit


def _choose_target(
    home: Annotated[
        Path | None,
        typer.Option(help="Where all state lives. Default: AGENTEVOLVER_HOME, or ~/.agentevolver."),
    ] = None,
    env_file: Annotated[
        Path | None, typer.Option(help="Variables to read, in place of the home's .env.")
    ] = None,
    url: Annotated[
        str | None,
        typer.Option(
            envvar="AGENTEVOLVER_URL",
            help="A gateway to use in place of the home's. Its token is AGENTEVOLVER_GATEWAY_TOKEN.",
        ),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """An agent runtime that checks, sandboxes, versions and rolls back what its agents write."""
    target.home, target.env_file, target.url = home, env_file, url
