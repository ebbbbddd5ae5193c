"""`agentevolver chat`."""

import typer

from ._options import Agent, Fresh, Latest, Mode, Model, Resume, Workspace
from .connecting import asynchronous, connect

app = typer.Typer()


@app.command()
@asynchronous
async def chat(
    workspace: Workspace = None,
    fresh: Fresh = False,
    resume: Resume = None,
    latest: Latest = False,
    model: Model = None,
    agent: Agent = None,
    mode: Mode = None,
) -> None:
    """Talk with an agent that works on the current folder.

    Ctrl-C cancels the task, Ctrl-D leaves, and /help lists the commands.
    """
    from ._chat import converse
    from ._sessions import choose_folder, choose_model, open_session

    folder = choose_folder(workspace, fresh=fresh)
    async with connect() as client:
        session = await open_session(client, folder, resume, latest, mode)
        model = await choose_model(client, model)
        await converse(client, session, folder=folder, model=model, agent=agent)
