"""Taking what is typed to a slash command or to the conversation."""

import asyncio
import getpass
import signal
import sys
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import AsyncExitStack
from threading import Thread

from rich.text import Text

from agentevolver.capability import AgentEvolverError
from agentevolver.client import Client
from agentevolver.gateway import Hello
from agentevolver.model import ProviderList
from agentevolver.session import SessionInfo
from agentevolver.terminal import Canvas, ask, plain

from . import slash
from .composer import Composer
from .conversation import Conversation
from .typed_lines import INTERRUPT

MAX_LINE_BYTES = 2 * 1024 * 1024


async def converse(
    client: Client, session: SessionInfo, *, folder: str | None, model: str | None, agent: str | None
) -> None:
    """Chat until the person leaves. A task that is still running goes on in the gateway."""
    canvas = Canvas()
    conversation = Conversation(client, canvas, folder=folder, model=model, agent=agent)
    await greet(conversation)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(conversation.close)
        await conversation.enter(session)
        if sys.stdin.isatty() and canvas.can_redraw:
            composer = Composer(conversation)
            await composer.run(obey(conversation, composer.lines.take()))
        else:
            await obey(conversation, _plain_lines(conversation))
    canvas.print(farewell(conversation, "chat"), gap=True)


def farewell(conversation: Conversation, command: str) -> Text:
    running = "The task goes on. " * bool(conversation.transcript.tasks)
    return plain(f"{running}Resume with: agentevolver {command} -r {conversation.session_id}", "dim")


async def greet(conversation: Conversation) -> Hello:
    hello = await ask(conversation.client, Hello, "hello")
    models = await ask(conversation.client, ProviderList, "model.providers")
    conversation.default_model = models.model
    facts = f" {hello.version} · sandbox: {hello.sandbox}"
    conversation.canvas.print(Text.assemble(("AgentEvolver", "bold"), plain(facts, "dim")))
    if not (models.configured or conversation.model):
        advice = (
            "No model is set up. Run `agentevolver onboard`, or `agentevolver demo` for a tour without one."
        )
        conversation.canvas.print(plain(advice, "yellow"))
    return hello


async def obey(conversation: Conversation, entries: AsyncIterator[str]) -> None:
    """Act on each entry in turn, until there are no more or one is `/quit`."""
    async for entry in entries:
        try:
            if conversation.waiting_grant:
                if entry == INTERRUPT:
                    conversation.abandon_grant()
                else:
                    await conversation.say(entry)
            elif entry == INTERRUPT:
                if not await conversation.cancel():
                    conversation.canvas.print(plain("Nothing is running. Ctrl-D leaves.", "dim"), gap=True)
            elif slash.is_command(entry, conversation.request):
                await slash.run(conversation, entry)
            else:
                await conversation.say(entry)
        except slash.Leave:
            return
        except AgentEvolverError as error:
            conversation.canvas.print(plain(error.message, "red"), gap=True)


async def _plain_lines(conversation: Conversation) -> AsyncIterator[str]:
    """Yield a line each time that it is the person's turn, for a pipe or a terminal that cannot redraw."""
    loop = asyncio.get_running_loop()
    while True:
        interrupted = asyncio.Event()
        loop.add_signal_handler(signal.SIGINT, interrupted.set)
        waits = [asyncio.create_task(each) for each in (conversation.wait_for_turn(), interrupted.wait())]
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        loop.remove_signal_handler(signal.SIGINT)
        for wait in waits:
            wait.cancel()
        if interrupted.is_set():
            yield INTERRUPT
            continue
        if request := conversation.request:
            conversation.canvas.print(plain(request.hint, "dim"))
        if not (line := await _read_line(hidden=conversation.waiting_grant is not None)):
            return
        if line.strip():
            yield line.strip("\ufeff\r\n")


async def _read_line(*, hidden: bool) -> str:
    line: Future[bytes] = Future()

    def read() -> None:
        if hidden and sys.stdin.isatty():
            try:
                line.set_result(f"{getpass.getpass('')}\n".encode())
            except EOFError:
                line.set_result(b"")
            return
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as source:
            line.set_result(source.readline(MAX_LINE_BYTES))

    # Not the loop's executor, whose threads are waited for at exit.
    Thread(target=read, daemon=True).start()
    return (await asyncio.wrap_future(line)).decode(errors="replace")
