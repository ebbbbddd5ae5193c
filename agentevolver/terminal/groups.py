"""Finding each module's commands."""

from collections.abc import Iterator

import typer
from typer.main import get_command_name

from agentevolver.discovery import ModuleError, find_modules, import_parts


def command_owners(typed: str | None = None) -> dict[str, typer.Typer]:
    """Return, for each word that may follow `agentevolver`, the `app` of the `cli.py` that defines it.

    If a word was `typed` and it is no module's, each `installed_apps()` adds those from other packages.
    """
    finders = []
    owners: dict[str, typer.Typer] = {}
    modules: dict[str, str] = {}
    for module, cli in import_parts("cli", find_modules()):
        app = getattr(cli, "app", None)
        if not isinstance(app, typer.Typer):
            raise ModuleError(f"{module.name}/cli.py must define `app`, a typer.Typer.")
        for word in _words(app):
            if word in owners:
                raise ModuleError(f"Both {modules[word]} and {module.name} define `agentevolver {word}`.")
            owners[word], modules[word] = app, module.name
        finders += [cli.installed_apps] if hasattr(cli, "installed_apps") else []
    if typed is not None and typed not in owners:
        return {word: app for find in finders for app in find() for word in _words(app)} | owners
    return owners


def _words(app: typer.Typer) -> Iterator[str]:
    """A named app is a group, as in `agentevolver token list`. An unnamed one's commands stand alone."""
    if isinstance(app.info.name, str):
        yield app.info.name
        return
    for command in app.registered_commands:
        yield command.name or get_command_name(getattr(command.callback, "__name__", ""))
    for group in app.registered_groups:
        yield from _words(group.typer_instance) if group.typer_instance else ()
