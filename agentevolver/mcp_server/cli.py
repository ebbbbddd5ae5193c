"""`agentevolver mcp`."""

import typer

from agentevolver.terminal import Workspace, asynchronous, connect

app = typer.Typer()


@app.command()
@asynchronous
async def mcp(workspace: Workspace = None) -> None:
    """Serve the evolved tools to an MCP host, on standard input and output.

    The host may call them, read them and propose more. It cannot promote, or see held-out cases.
    """
    from agentevolver.session import choose_folder

    from .server import Library
    from .stdio import serve_library

    folder = choose_folder(workspace)
    async with connect() as client:
        await serve_library(Library(client, folder))
