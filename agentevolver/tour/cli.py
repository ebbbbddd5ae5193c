"""`agentevolver demo`."""

import sys
from typing import Annotated

import typer

from agentevolver.terminal import asynchronous

app = typer.Typer()


@app.command()
@asynchronous
async def demo(
    pause: Annotated[bool, typer.Option(help="In a terminal, wait for Enter between the steps.")] = True,
) -> None:
    """Watch three chores become a tool that is proven on them, then a schedule. It needs no key."""
    from .display import show_tour

    await show_tour(pause=pause and bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty())
