"""`agentevolver mcp`."""

import typer

from ._options import Workspace
from .connecting import asynchronous, connect

app = typer.Typer()


@app.command()
@asynchronous
async def mcp(workspace: Workspace = None) -> None:
    """Serve the evolved tools to an MCP host, on standard input and output.

    The host may call them, read them and propose more. It cannot promote, or see held-out cases.
    """
    from ._mcp import Library, serve_library
    from ._sessions import choose_folder

    folder = choose_folder(workspace)
    async with connect() as client:
        await serve_library(Library(client, folder))
