"""`agentevolver ext`."""

import typer

from . import calling, cases, deciding, folders, viewing

app = typer.Typer(
    name="ext",
    help="Check, review, promote and roll back tools, skills, agents and environments.",
    no_args_is_help=True,
)

for part in (viewing, folders, deciding, calling, cases):
    app.add_typer(part.app)
