"""`agentevolver schedule` and `agentevolver service`."""

import typer

from . import schedules, service

app = typer.Typer()
app.add_typer(schedules.app)
app.add_typer(service.app)
