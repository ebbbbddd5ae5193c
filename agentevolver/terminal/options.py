"""The options that `chat`, `run` and `mcp` share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Workspace = Annotated[
    Path | None, typer.Option("--workspace", "-w", help="The folder to work on. Default: the current one.")
]
Fresh = Annotated[bool, typer.Option("--fresh", help="Work in a new, empty workspace.")]
Resume = Annotated[
    str | None, typer.Option("--resume", "-r", metavar="ID", help="Go on in a session, by its id's start.")
]
Latest = Annotated[bool, typer.Option("--continue", "-c", help="Go on in this folder's latest session.")]
Model = Annotated[str | None, typer.Option("--model", "-m", help="A model, as provider:model.")]
Agent = Annotated[str | None, typer.Option("--agent", "-a", help="An agent, in place of the default one.")]
Mode = Annotated[
    Literal["plan", "ask", "auto"] | None,
    typer.Option(help="plan changes nothing, ask asks before each change, auto asks only when it must."),
]
