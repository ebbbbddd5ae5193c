"""Real gateways for tests: one in this process on a real socket, and one in a process of its own."""

import asyncio
import json
import os
import signal
import sqlite3
import sys
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from agentevolver.client import Address, Client
from agentevolver.config import Config
from agentevolver.gateway import Gateway, Listener
from agentevolver.model import ScriptedServer
from agentevolver.runtime import Runtime
from agentevolver.store import DATABASE_FILE
from agentevolver.store.packing import unpack

from .services import database_settings

pytest_plugins = ["tests.support.services"]

TOKEN = "the-operators-test-token"
WAIT_S = 120
"""Generous, since it is only ever waited out by a failing test."""
TERMINAL = ("task.completed", "task.failed", "task.cancelled")


def stored_payloads(home, where="true"):
    """Read events' payloads straight from the database of a home whose server has stopped."""
    with closing(sqlite3.connect(home / DATABASE_FILE)) as database:
        rows = database.execute(f"SELECT payload FROM events WHERE {where} ORDER BY stream, seq_no")
        return [json.loads(unpack(packed)) for (packed,) in rows]


def clean_environment(home, **variables):
    """Return this process's environment without the developer's own keys and settings."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("AGENTEVOLVER_", "ANTHROPIC_", "OPENAI_")) and not name.endswith("_API_KEY")
    }
    own = {"AGENTEVOLVER_HOME": str(home), "AGENTEVOLVER_GATEWAY_TOKEN": TOKEN}
    return inherited | own | database_settings(home) | variables


async def run_task(client, session_id, content="Go.", **params):
    """Submit a task, and return its events up to the terminal one."""
    task_id = (await client.call("task.submit", session_id=session_id, content=content, **params))["task_id"]
    events = []
    async with asyncio.timeout(WAIT_S), client.subscribe(session_id) as stream:
        async for event in stream:
            if event.task_id == task_id:
                events.append(event)
                if event.type in TERMINAL and event.branch is None:
                    break
    return events


async def run_cli(home, *arguments, stdin=b"", cwd=None, **variables):
    """Run `agentevolver` on a home, and return its exit status, output and errors.

    A gateway that it starts exits almost at once, unless `variables` say otherwise.
    """
    environment = clean_environment(home, **({"AGENTEVOLVER_GATEWAY__IDLE_EXIT_S": "2"} | variables))
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "agentevolver.cli", *map(str, arguments)),
        env=environment,
        cwd=cwd,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
    )
    try:
        output, errors = await asyncio.wait_for(process.communicate(stdin), WAIT_S)
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    return process.returncode, output.decode(), errors.decode()


class _Reachable:
    token = TOKEN
    port: int
    _stack: AsyncExitStack

    @property
    def url(self):
        """The dashboard's address, which a `Client` also takes."""
        return f"http://127.0.0.1:{self.port}"

    @property
    def ws_url(self):
        return f"ws://127.0.0.1:{self.port}/ws"

    async def connect(self, token=TOKEN, **options):
        """Return an open client, which is closed with the server."""
        return await self._stack.enter_async_context(Client(self.url, token, **options))

    async def connect_as(self, name, role="user"):
        """Create a named token, and return a client that holds it."""
        async with Client(self.url, TOKEN) as operator:
            created = await operator.call("token.create", name=name, role=role)
        return await self.connect(created["token"])


@dataclass
class Served(_Reachable):
    """A gateway in this process. `client` is the operator's, and `model.play(…)` scripts the model."""

    runtime: Runtime
    gateway: Gateway
    model: ScriptedServer
    port: int
    _stack: AsyncExitStack
    client: Client = field(init=False)


@asynccontextmanager
async def serving(home, *, environ=None, script=(), **flags):
    """Serve a runtime on a free port. `flags` override settings, as in `limits={"tasks_per_hour": 1}`."""
    async with AsyncExitStack() as stack:
        model = await stack.enter_async_context(ScriptedServer(script))
        environ = clean_environment(home, **(model.environment | (environ or {})))
        config = Config.load(home, environ=environ, **flags, **{"gateway.port": 0})
        runtime = await stack.enter_async_context(Runtime(config))
        gateway = await stack.enter_async_context(Gateway(runtime))
        listener = await stack.enter_async_context(Listener(gateway))
        served = Served(runtime, gateway, model, listener.port, stack)
        served.client = await served.connect()
        yield served


class ServerProcess(_Reachable):
    """`agentevolver serve` in a process of its own, which restarts on the same port. Use `async with`.

    Pass `**model.environment` to give it a scripted model.
    """

    def __init__(self, home, *arguments, **variables):
        self.home = Path(home)
        self.port = 0
        self.process = None
        self.environment = clean_environment(home, **variables)
        self._arguments = arguments
        self._log = self.home.with_name(f"{self.home.name}.log")
        self._stack = AsyncExitStack()

    @property
    def pid(self):
        return self.process.pid

    @property
    def log(self):
        """All that it has printed, over every run."""
        return self._log.read_text()

    async def start(self):
        with self._log.open("ab") as log:
            self.process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "agentevolver.cli", "serve", "--port", str(self.port)),
                *map(str, self._arguments),
                env=self.environment,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
            )
        self.announcement = (await asyncio.wait_for(self.process.stdout.readline(), WAIT_S)).decode()
        assert self.announcement, f"The server did not start:\n{self.log}"
        with self._log.open("a") as log:
            log.write(self.announcement)
        self.port = int(Address.find(self.home).url.rpartition(":")[2])

    async def stop(self, number=signal.SIGTERM):
        """Signal it, and return its exit status."""
        if self.process.returncode is None:
            self.process.send_signal(number)
        return await asyncio.wait_for(self.process.wait(), WAIT_S)

    async def kill(self):
        await self.stop(signal.SIGKILL)

    async def restart(self, number=signal.SIGKILL):
        await self.stop(number)
        await self.start()

    async def __aenter__(self):
        try:
            await self.start()
        except BaseException:
            await self.kill()
            raise
        return self

    async def __aexit__(self, *_):
        try:
            await self._stack.aclose()
            await self.stop()
        finally:
            await self.kill()


@pytest.fixture
async def served(tmp_path):
    async with serving(tmp_path / "home") as served:
        yield served
