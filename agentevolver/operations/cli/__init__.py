"""`agentevolver doctor` and `backup`."""

import typer

from . import backup, doctor

app = typer.Typer()

for part in (doctor, backup):
    app.add_typer(part.app)
