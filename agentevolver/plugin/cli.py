"""`agentevolver plugin`."""

from typing import Annotated

import typer

from agentevolver.terminal import AsJson, print_json, print_table, remark, request, say

app = typer.Typer(name="plugin", help="Switch installed plugins on and off.", no_args_is_help=True)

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

    from .types import PluginStatus

    status = request(PluginStatus, "plugin.enable", name=name)
    if status.state == "failed":
        raise Unavailable(f"{name} did not load. {status.error}")
    say(f"{name} is on: {', '.join(status.provides) or 'it provides nothing here'}.")


@app.command()
def disable(name: Name) -> None:
    """Remove all that a plugin added, now and after a restart."""
    from .types import PluginStatus

    status = request(PluginStatus, "plugin.disable", name=name)
    say(f"{name} is off.")
    if status.error:
        remark(status.error)
