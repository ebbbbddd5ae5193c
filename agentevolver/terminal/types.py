"""The options that commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

SOURCE = "terminal"
"""That of the sessions which the terminal opens."""

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


@dataclass(slots=True)
class Target:
    """Which home, or which remote gateway, this run of the command line is about."""

    home: Path | None = None
    env_file: Path | None = None
    url: str | None = None


target = Target()
