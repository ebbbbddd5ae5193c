"""`agentevolver config`, `secret` and `onboard`."""

import typer

from . import config, onboard, secret

app = typer.Typer()

for part in (config, secret, onboard):
    app.add_typer(part.app)
