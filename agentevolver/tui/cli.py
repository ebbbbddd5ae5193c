"""`agentevolver tui`."""

import math
import sys

import typer

from agentevolver.terminal import Agent, Fresh, Latest, Mode, Model, Resume, Workspace, asynchronous, connect

app = typer.Typer()


@app.command()
@asynchronous
async def tui(
    workspace: Workspace = None,
    fresh: Fresh = False,
    resume: Resume = None,
    latest: Latest = False,
    model: Model = None,
    agent: Agent = None,
    mode: Mode = None,
) -> None:
    """Chat, switch sessions, undo changes and review, on a full screen.

    It needs the extra `tui`. F1 to F4 choose the tab, and Ctrl-D leaves.
    """
    from agentevolver.capability import InvalidRequest, needing_extra
    from agentevolver.chat import farewell
    from agentevolver.session import choose_folder, choose_model, open_session
    from agentevolver.terminal import Canvas

    with needing_extra("tui", "The full-screen terminal"):
        from .server import FullScreen

    canvas = Canvas()
    if not (sys.stdin.isatty() and canvas.can_redraw):
        raise InvalidRequest(
            "This needs a terminal, such as `ssh -t` gives. In a pipe, use `agentevolver chat`."
        )
    folder = choose_folder(workspace, fresh=fresh)
    # The screen says when the gateway is away, so the person decides how long to wait.
    async with connect(reconnect_s=math.inf) as client:
        session = await open_session(client, folder, resume, latest, mode)
        model = await choose_model(client, model)
        screen = FullScreen(client, session, folder=folder, model=model, agent=agent)
        await screen.run_async()
    if screen.conversation.session_id:
        canvas.print(farewell(screen.conversation, "tui"))
    raise typer.Exit(screen.return_code or 0)
