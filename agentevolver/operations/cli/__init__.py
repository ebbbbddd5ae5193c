"""`agentevolver onboard`, `doctor` and `backup`."""

import typer

from . import backup, doctor, onboard

app = typer.Typer()

for part in (onboard, doctor, backup):
    app.add_typer(part.app)
