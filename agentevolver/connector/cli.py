"""`agentevolver connector`."""

from typing import TYPE_CHECKING, Annotated

import typer

from agentevolver.terminal import AsJson, print_json, print_table, remark, request, say

if TYPE_CHECKING:
    from .types import ServerStatus

app = typer.Typer(
    name="connector", help="See the MCP servers that agents use, and sign in to them.", no_args_is_help=True
)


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


@app.command()
def login(
    name: Annotated[str, typer.Argument(help="The server's name in mcp.json.")],
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port that the browser comes back to. 0 is any.")
    ] = 0,
    paste: Annotated[bool, typer.Option("--paste", help="For a browser on another machine.")] = False,
) -> None:
    """Sign in to a server with OAuth, in a browser."""
    from .callback import listening
    from .results import McpLogin
    from .types import ServerStatus

    with listening(port) as callback:
        begun = request(McpLogin, "mcp.login", name=name, origin=callback.origin)
        callback.state = begun.state
        remark(f"Open this page to sign in to {name}:")
        say(begun.url)
        if paste:
            address = typer.prompt(
                "It leads to a page that does not load. Paste that page's address", err=True
            )
        else:
            address = callback.wait()
    server = request(ServerStatus, "mcp.login.finish", callback_url=address.strip())
    _print([server])
    if server.state == "failed":
        raise typer.Exit(1)


@app.command()
def logout(name: Annotated[str, typer.Argument(help="The server's name in mcp.json.")]) -> None:
    """Forget a server's tokens, and ask their issuer to revoke them."""
    from .types import ServerStatus

    request(ServerStatus, "mcp.logout", name=name)
    say(f"Signed out of {name}.")


def _print(servers: list["ServerStatus"], empty: str = "") -> None:
    rows = [
        [each.name, "needs login" if each.login == "needed" else each.state, len(each.tools), each.error]
        for each in servers
    ]
    print_table(["name", "state", "tools", "error"], rows, empty)
    for server in servers:
        for warning in server.warnings:
            remark(f"warning: {server.name}: {warning}")
