"""The throwaway runtime."""

import asyncio
import tempfile
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, aclosing, suppress
from typing import Self

from agentevolver.capability import AgentEvolverError
from agentevolver.config import Config
from agentevolver.event import RUNTIME_STREAM
from agentevolver.runtime import Runtime, RuntimeInfo

from .types import STEPS, Send, Step

MODEL = "openai-chat:scripted"
PAUSE_S = 10
"""Time to read a step, when nobody asks for the next one sooner."""


class Tour:
    """A runtime that shares nothing with any other. Use it with `async with`.

    Args:
        sandbox: A level to force, or None for the best that works.
        word_s: How long the scripted model takes over a word.
    """

    def __init__(self, sandbox: str | None = None, *, word_s: float = 0) -> None:
        from .script import ScriptedAuthor  # It brings the scripted server, which a gateway seldom needs.

        self._sandbox = sandbox
        self._author = ScriptedAuthor(word_s)
        self._hurried = asyncio.Event()

    async def __aenter__(self) -> Self:
        from agentevolver.model import ScriptedServer

        async with AsyncExitStack() as stack:
            home = stack.enter_context(tempfile.TemporaryDirectory(prefix="agentevolver-tour-"))
            model = await stack.enter_async_context(ScriptedServer(self._author, record=False))
            config = Config.load(
                home,
                environ=model.environment,
                model=MODEL,
                examiner="off",
                memory={"extract_after": 0},
                sandbox=self._sandbox,
                plugins={"disabled": ["*"]},
            )
            self.runtime = await stack.enter_async_context(Runtime(config))
            self.runtime.services.provide(self)
            self.runtime.require(RuntimeInfo)["tour"] = "scripted"
            for cue in self._author.cues:
                stack.callback(cue.set)  # Or closing would wait for a task that waits for its cue.
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    def steps(self, send: Send) -> AsyncGenerator[Step, None]:
        """Play the story at the caller's pace. Use it in `contextlib.aclosing`."""
        from .story import tell

        return tell(send, self.runtime.log, self._author)

    async def play(self, send: Send) -> None:
        """Play the story at a reader's pace, and narrate it on the runtime's stream."""
        try:
            async with aclosing(self.steps(send)) as steps:
                async for step in steps:
                    if step.step > 1:
                        await self._pause()
                    await self.runtime.log.append(RUNTIME_STREAM, step)
        except AgentEvolverError as error:
            # A visitor is an operator here, and may have cancelled the task or rejected the version.
            ending = Step(step=STEPS, title="The tour ended early", text=error.message, path="/")
            await self.runtime.log.append(RUNTIME_STREAM, ending)

    def hurry(self) -> None:
        """End the current pause, or skip the coming one."""
        self._hurried.set()

    async def _pause(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(PAUSE_S):
                await self._hurried.wait()
        self._hurried.clear()
