"""`agentevolver connector`."""

from typing import TYPE_CHECKING, Annotated

import typer

from agentevolver.terminal import AsJson, print_json, print_table, remark, request

if TYPE_CHECKING:
    from .types import ServerStatus

app = typer.Typer(name="connector", help="See the MCP servers that agents use.", no_args_is_help=True)


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the servers of mcp.json, once each has connected or failed."""
    from .results import McpServers

    result = request(McpServers, "mcp.list", wait=True)
    if as_json:
        print_json(result)
        return
    _print(result.servers, f"There are no MCP servers in {result.path or 'mcp.json'}.")
    if result.problem:
        remark(f"warning: {result.problem}")


@app.command()
def reconnect(name: Annotated[str, typer.Argument(help="The server's name in mcp.json.")]) -> None:
    """Stop a server and connect to it again."""
    from .types import ServerStatus

    server = request(ServerStatus, "mcp.reconnect", name=name)
    _print([server])
    if server.state == "failed":
        raise typer.Exit(1)


def _print(servers: list["ServerStatus"], empty: str = "") -> None:
    rows = [[each.name, each.state, len(each.tools), each.error] for each in servers]
    print_table(["name", "state", "tools", "error"], rows, empty)
    for server in servers:
        for warning in server.warnings:
            remark(f"warning: {server.name}: {warning}")
