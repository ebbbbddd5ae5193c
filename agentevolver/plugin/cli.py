"""`agentevolver plugin`."""

from typing import Annotated

import typer

from agentevolver.terminal import AsJson, print_json, print_table, remark, request, say

from .command_groups import installed_apps as installed_apps

app = typer.Typer(
    name="plugin", help="Switch installed plugins, and roll their settings back.", no_args_is_help=True
)

Name = Annotated[str, typer.Argument(help="The plugin, as `plugin list` names it.")]


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the installed plugins, with what each provides or why it failed."""
    from .results import PluginList

    result = request(PluginList, "plugin.list")
    if as_json:
        print_json(result)
        return
    rows = [
        [each.name, each.version, each.state, each.error or ", ".join(each.provides)]
        for each in result.plugins
    ]
    print_table(["name", "version", "state", "detail"], rows, "No plugins are installed.")


@app.command()
def enable(name: Name) -> None:
    """Switch a plugin on, without a restart."""
    from agentevolver.capability import Unavailable

    from .results import PluginStatus

    status = request(PluginStatus, "plugin.enable", name=name)
    if status.state == "failed":
        raise Unavailable(f"{name} did not load. {status.error}")
    say(f"{name} is on: {', '.join(status.provides) or 'it provides nothing here'}.")


@app.command()
def disable(name: Name) -> None:
    """Remove all that a plugin added, now and after a restart."""
    from .results import PluginStatus

    status = request(PluginStatus, "plugin.disable", name=name)
    say(f"{name} is off.")
    if status.error:
        remark(status.error)


@app.command()
def history(name: Name, as_json: AsJson = False) -> None:
    """List the latest states of a plugin's settings. `agentevolver config set` changes them."""
    from agentevolver.settings import ConfigHistory

    result = request(ConfigHistory, "plugin.history", name=name, limit=100)
    if as_json:
        print_json(result)
        return
    rows = [
        (
            each.version,
            each.created_at,
            each.author,
            "; ".join(filter(None, each.content.splitlines())) or "defaults",
        )
        for each in result.snapshots
    ]
    print_table(["version", "time", "author", "settings"], rows)


@app.command()
def rollback(
    name: Name, version: Annotated[int, typer.Argument(min=1, help="As `plugin history` lists it.")]
) -> None:
    """Restore a plugin's earlier settings, and no others. This too can be rolled back."""
    from agentevolver.settings import ConfigChange

    change = request(ConfigChange, "plugin.rollback", name=name, version=version)
    say(f"Saved as version {change.version}.")
    if change.restart_required:
        remark(f"Restart the server to apply {', '.join(change.restart_required)}.")
