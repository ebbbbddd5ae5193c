"""Finding the commands, and running one."""

import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from .output import print_error
from .types import target

SHARED_OPTIONS = ("--home", "--env-file", "--url")
EXIT_BROKEN_PIPE = 141


def build(areas: Iterable[str] | None = None) -> typer.Typer:
    """Return the command line, with the `app` of each named file here, or of them all."""
    root = typer.Typer(name="agentevolver", no_args_is_help=True, pretty_exceptions_enable=False)
    root.callback()(_choose_target)
    for area in areas or _files():
        if app := getattr(importlib.import_module(f"{__package__}.{area}"), "app", None):
            root.add_typer(app)
    return root


def run(arguments: list[str]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a locale that lacks a character.
    shared, rest = _split_shared(arguments)
    # Start-up time matters most to the servers, which need no other area.
    root = build(rest[:1] if rest[:1] in (["serve"], ["worker"]) else None)
    try:
        root([*shared, *rest], prog_name="agentevolver")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(EXIT_BROKEN_PIPE)
    except Exception as error:
        from agentevolver.capability import AgentEvolverError

        if not isinstance(error, AgentEvolverError):
            raise
        print_error(error, as_json="--json" in rest)
        sys.exit(1)


def _files() -> list[str]:
    found = pkgutil.iter_modules([str(Path(__file__).parent)])
    return [module.name for module in found if not module.name.startswith("_")]


def _split_shared(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Pick out the options that every command takes, so that they may stand anywhere before `--`."""
    shared: list[str] = []
    rest: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            rest += [word, *words]
        elif word in SHARED_OPTIONS and (value := next(words, None)) is not None:
            shared += [word, value]
        else:
            (shared if "=" in word and word.partition("=")[0] in SHARED_OPTIONS else rest).append(word)
    return shared, rest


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
