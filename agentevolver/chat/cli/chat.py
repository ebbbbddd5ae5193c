"""`agentevolver chat`."""

import typer

from agentevolver.terminal import Agent, Fresh, Latest, Mode, Model, Resume, Workspace, asynchronous, connect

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
    from agentevolver.session import choose_folder, choose_model, open_session

    from ..server import converse

    folder = choose_folder(workspace, fresh=fresh)
    async with connect() as client:
        session = await open_session(client, folder, resume, latest, mode)
        model = await choose_model(client, model)
        await converse(client, session, folder=folder, model=model, agent=agent)
