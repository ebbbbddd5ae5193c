"""`agentevolver ext`."""

import typer

from ._ext import calling, cases, deciding, folders, viewing

app = typer.Typer(
    name="ext",
    help="Check, review, promote and roll back tools, skills, agents and environments.",
    no_args_is_help=True,
)

for area in (viewing, folders, deciding, calling, cases):
    app.add_typer(area.app)
