"""`agentevolver config` and `secret`."""

import typer

from . import config, secret

app = typer.Typer()

for part in (config, secret):
    app.add_typer(part.app)
