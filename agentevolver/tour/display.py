"""The tour, in a terminal."""

import asyncio
import os
import signal
import sys
from contextlib import AsyncExitStack, aclosing

import typer
from rich import box
from rich.console import Group
from rich.panel import Panel
from rich.rule import Rule
from rich.text import Text

from agentevolver.chat import Transcript
from agentevolver.client import Client
from agentevolver.extension import VersionReview, render_review
from agentevolver.gateway import Gateway, Hello
from agentevolver.terminal import Canvas, ask, hanging, plain, read_payload, render_source
from agentevolver.tool import ToolStarted

from .server import Tour
from .types import TOOL, Step

EXIT_INTERRUPTED = 130
PROMPT = "Enter goes on · Ctrl-C leaves "
_ERASE_LINE_ABOVE = "\x1b[A\x1b[2K"


async def show_tour(*, pause: bool) -> None:
    showing = asyncio.create_task(_show(pause))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # So that the home is deleted.
        asyncio.get_running_loop().add_signal_handler(
            number, lambda: showing.cancelling() or showing.cancel()
        )
    await asyncio.wait([showing])
    if showing.cancelled():
        raise typer.Exit(EXIT_INTERRUPTED)
    showing.result()


async def _show(pause: bool) -> None:
    canvas = Canvas(max_width=100)
    async with AsyncExitStack() as stack:
        tour = await stack.enter_async_context(Tour(os.environ.get("AGENTEVOLVER_SANDBOX") or None))
        gateway = await stack.enter_async_context(Gateway(tour.runtime))
        client = await stack.enter_async_context(gateway.client())
        canvas.print(_welcome((await ask(client, Hello, "hello")).sandbox))
        printer = _StepPrinter(client, canvas)
        async for step in await stack.enter_async_context(aclosing(tour.steps(client.call))):
            await printer.catch_up()
            if pause and step.step > 1:
                await _wait_for_enter()
            await printer.introduce(step)


class _StepPrinter:
    """Shows a step's narration, and then what the log says happened."""

    def __init__(self, client: Client, canvas: Canvas) -> None:
        self._client = client
        self._canvas = canvas
        self._transcript = Transcript(canvas)
        self._stream: str | None = None
        self._cursors: dict[str | None, int] = {}

    async def introduce(self, step: Step) -> None:
        title = Text.assemble((f"{step.step}/{step.steps} ", "cyan"), (step.title, "bold"))
        self._canvas.print(Group(Rule(title, align="left", style="cyan"), plain(step.text)), gap=True)
        if step.command:
            self._canvas.print(Text.assemble(("$ ", "dim"), (step.command, "cyan")), gap=True)
        if step.digest:
            review = await ask(self._client, VersionReview, "extension.review", **TOOL, digest=step.digest)
            self._canvas.print(render_review(review), gap=True)
        self._stream = step.session_id
        # The runtime's stream repeats what the sessions have shown, so only its new events are printed.
        async with self._client.subscribe(None) as runtime:
            self._cursors[None] = runtime.last_seq

    async def catch_up(self) -> None:
        if not self._cursors:
            return
        after_seq = self._cursors.get(self._stream, 0)
        async with self._client.subscribe(self._stream, after_seq) as events:
            while events.cursor < events.last_seq:
                event = await anext(events)
                if not event.payload.get("generated"):  # What an author is asked would fill the screen.
                    self._transcript.read(event)
                call = read_payload(event)
                if isinstance(call, ToolStarted) and (source := call.arguments.get("source")):
                    self._canvas.print(hanging("   ", render_source("tool.py", source)), gap=True)
            self._cursors[self._stream] = events.cursor


def _welcome(sandbox: str) -> Panel:
    lines = Group(
        Text(
            "Work that recurs becomes a tool, which goes live only on evidence and can be taken back.", "bold"
        ),
        plain(f"No key or network is needed. Sandbox: {sandbox}.", "dim"),
    )
    return Panel(lines, box.ROUNDED, title="AgentEvolver: a tour", title_align="left", border_style="cyan")


async def _wait_for_enter() -> None:
    print(f"\n{PROMPT}", end="", flush=True)
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    entered = os.read(sys.stdin.fileno(), 4096).endswith(b"\n")
    print("" if entered else "\n", _ERASE_LINE_ABOVE * 2, sep="", end="", flush=True)
