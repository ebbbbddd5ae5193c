"""`agentevolver chat` and `run`."""

import typer

from . import chat, run

app = typer.Typer()

for part in (chat, run):
    app.add_typer(part.app)
