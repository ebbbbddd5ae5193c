"""`agentevolver connector`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from agentevolver.terminal import AsJson, print_json, print_table, remark, request, say

if TYPE_CHECKING:
    from .types import ServerStatus

TARGET_KEYS = ("command", "args", "url", "serverUrl", "httpUrl", "type", "transport")

app = typer.Typer(
    name="connector", help="Add the MCP servers that agents use, and sign in to them.", no_args_is_help=True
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
def add(
    name: Annotated[str, typer.Argument(help="A name for the server, which its tools' names begin with.")],
    target: Annotated[list[str], typer.Argument(help="Its URL, or after -- its command and arguments.")],
    *,
    env: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="For a command.")] = None,
    header: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="For a URL.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Change the server of this name.")] = False,
    test: Annotated[bool, typer.Option("--test", help="Only connect, and save nothing.")] = False,
) -> None:
    """Add a server to mcp.json, and list its tools. Write '${NAME}' for a saved secret."""
    from .results import McpEntry
    from .types import ServerStatus

    old = request(McpEntry, "mcp.get", name=name).entry if replace else None
    entry: dict[str, Any] = {key: value for key, value in (old or {}).items() if key not in TARGET_KEYS}
    if len(target) == 1 and target[0].startswith(("http://", "https://")):
        entry["url"] = target[0]
    else:
        entry |= {"command": target[0], "args": target[1:]}
    entry |= {key: _pairs(given) for key, given in (("env", env), ("headers", header)) if given}
    if test:
        server = request(ServerStatus, "mcp.test", name=name, entry=entry)
    else:
        server = request(ServerStatus, "mcp.save", name=name, entry=entry, replaces=old)
    _print([server])
    for tool in server.tools:
        say(tool)
    if server.state == "failed" and server.login != "needed":
        raise typer.Exit(1)


@app.command()
def remove(name: Annotated[str, typer.Argument(help="The server's name in mcp.json.")]) -> None:
    """Remove a server from mcp.json."""
    from agentevolver.protocol import Result

    request(Result, "mcp.remove", name=name)
    say(f"Removed {name}.")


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


def _pairs(given: list[str]) -> dict[str, str]:
    if not all("=" in each for each in given):
        raise typer.BadParameter("Write each --env and --header as NAME=VALUE.")
    return dict(each.split("=", 1) for each in given)


def _print(servers: list["ServerStatus"], empty: str = "") -> None:
    rows = [
        [each.name, "needs login" if each.login == "needed" else each.state, len(each.tools), each.error]
        for each in servers
    ]
    print_table(["name", "state", "tools", "error"], rows, empty)
    for server in servers:
        for warning in server.warnings:
            remark(f"warning: {server.name}: {warning}")
