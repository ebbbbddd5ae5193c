"""Finding plugins' groups of commands, and importing one only when it is run.

`--help` imports this file, so its top imports nothing that the command line has not loaded already.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import typer

from agentevolver.terminal import load_config

from .entry_points import CLI_ENTRY_POINTS

_PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True, "allow_interspersed_args": False}


def installed_apps() -> Iterator[typer.Typer]:
    """Yield a command that stands for each group."""
    for folder in _declaring_packages():
        from importlib.metadata import Distribution

        with suppress(Exception):  # Broken metadata. `plugin list` is still needed then.
            package = Distribution.at(folder)
            # Only words, since the help is read as markup.
            summary = re.sub(r"[^\w ,.;'/()-]", "", str(package.metadata.json.get("summary", "")))[:100]
            for name in package.entry_points.select(group=CLI_ENTRY_POINTS).names:
                yield _standing_for(name, summary or f"Commands of the {name} plugin.")


def _declaring_packages() -> Iterator[str]:
    """Yield their metadata folders. `importlib.metadata` takes longer to import than this does to run."""
    for place in sys.path:
        with suppress(OSError):
            for name in (each for each in os.listdir(place) if each.endswith("-info")):
                with suppress(OSError), open(os.path.join(place, name, "entry_points.txt"), "rb") as file:
                    if f"[{CLI_ENTRY_POINTS}]".encode() in file.read():
                        yield os.path.join(place, name)


def _standing_for(name: str, summary: str) -> typer.Typer:
    app = typer.Typer()

    @app.command(name, help=summary, context_settings=_PASS_ON, add_help_option=False)
    def run(ctx: typer.Context) -> None:
        _load(name).main(ctx.args, prog_name=f"agentevolver {name}")

    return app


def _load(name: str) -> Any:
    from typer.main import get_group

    from agentevolver.capability import Unavailable

    from .finding import find_plugins
    from .sources import SourceFinder
    from .types import PluginSwitches

    config, plugins = load_config(), find_plugins()
    if (found := plugins.get(name)) is None or not (found.cli or found.clash):
        raise Unavailable(f"The commands named {name} belong to no plugin. Give both entry points one name.")
    if found.clash or found.cli is None:
        raise Unavailable(f"The plugin {name} did not load. {found.clash}")
    if name in config.section(PluginSwitches).off_among(plugins):
        raise Unavailable(f"The plugin {name} is off. Switch it on with: agentevolver plugin enable {name}")
    sys.meta_path.append(sources := SourceFinder(config.home))
    sources.refresh([found.entry, found.cli])
    try:
        if not isinstance(app := found.cli.load(), typer.Typer):
            raise TypeError(f"{found.cli.value} is not a typer.Typer.")
        return get_group(app)
    except (Exception, SystemExit) as error:
        reason = config.redactor.redact(f"{type(error).__name__}: {error}")
        raise Unavailable(f"The commands of the plugin {name} did not load. {reason}") from None
