"""One session on a real gateway, which a test can stop and start again."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

from agentevolver.model import ScriptedServer
from tests.support.gateway import TERMINAL, WAIT_S, serving


class ServedSession:
    def __init__(self, home, flags):
        self.home = home
        self._flags = flags
        self._stack = AsyncExitStack()

    async def start(self, script=()):
        # A model of its own, since a resumed task asks before `serving` has returned.
        self.model = await self._stack.enter_async_context(ScriptedServer(script, binds_thinking=True))
        served = serving(self.home, environ=self.model.environment, **self._flags)
        started = await self._stack.enter_async_context(served)
        self.client, self.runtime = started.client, started.runtime

    async def stop(self):
        await self._stack.aclose()

    async def restart(self, script):
        """Stop with tasks under way, and resume them against a model that plays this script."""
        await self.stop()
        await self.start(script)

    def declare(self, name, text):
        (self.home / "agents").mkdir(exist_ok=True)
        (self.home / "agents" / f"{name}.yaml").write_text(
            f"description: For a test.\nprompt: You are {name}.\n{text}"
        )

    async def submit(self, content="Go.", **params):
        submitted = await self.client.call(
            "task.submit", session_id=self.session_id, content=content, **params
        )
        self.task_id = submitted["task_id"]

    async def until(self, *types, count=1):
        """Return the latest task's events, up to the `count`th of these types."""
        events = []
        async with asyncio.timeout(WAIT_S), self.client.subscribe(self.session_id) as stream:
            async for event in stream:
                if event.task_id == self.task_id:
                    events.append(event)
                    count -= event.type in types
                    if not count:
                        return events
                    assert event.type not in TERMINAL, f"The task ended first: {event.payload}"
        raise AssertionError("The subscription ended.")

    async def ending(self):
        return await self.until(*TERMINAL)

    async def run(self, script, content="Go.", **params):
        self.model.play(script)
        await self.submit(content, **params)
        return await self.ending()


@asynccontextmanager
async def open_session(home, **flags):
    quick = {"tasks": {"drain_s": 0}, "agents": {"backoff_s": 0.001} | flags.pop("agents", {})}
    session = ServedSession(home, quick | flags)
    await session.start()
    try:
        created = await session.client.call("session.create")
        session.session_id, session.workspace = created["session_id"], home / created["workspace"]
        yield session
    finally:
        await session.stop()


def payloads(events, kind):
    return [event.payload for event in events if event.type == kind]
