"""AgentEvolver and its peers, each a process that runs tasks when asked."""

import asyncio
import json
import sqlite3
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import mkdtemp

from agentevolver.store import DATABASE_FILE

from .rig import ROOT, Rig, child, cpu_for, own_environment, read_line, run_program, run_task
from .script import Task

OURS = "agentevolver"
BARE = "bare"
LANGGRAPH = "langgraph"
ENVIRONMENTS = ROOT / ".venv-peers"
NO_TELEMETRY = {
    "AGNO_TELEMETRY": "false",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "DO_NOT_TRACK": "1",
}


@dataclass(frozen=True)
class Peer:
    label: str
    requirements: tuple[str, ...] = ()
    """Without any, it runs in our environment, and so on the very SDK that we use."""


PEERS = {
    BARE: Peer("bare anthropic {} loop, nothing stored"),
    LANGGRAPH: Peer(
        "LangGraph {}, SQLite",
        ("langgraph==1.3.*", "langchain", "langchain-anthropic", "langgraph-checkpoint-sqlite"),
    ),
    "pydantic_ai": Peer("pydantic-ai {}, nothing stored", ("pydantic-ai-slim[anthropic]==2.82.*",)),
    "openai_agents": Peer("openai-agents {}, SQLite", ("openai-agents==0.28.*",)),
    "agno": Peer("agno {}, SQLite once a run", ("agno==3.1.*", "anthropic", "sqlalchemy[asyncio]")),
}


@dataclass(frozen=True)
class Contender:
    label: str
    pid: int
    database: Path
    run: Callable[[Task, int], Awaitable[None]]
    """Run the task in so many new sessions at once."""

    async def cpu_s(self, task: Task, sessions: int = 1) -> float:
        return await cpu_for(self.pid, partial(self.run, task, sessions))

    def disk_bytes(self) -> int:
        """Return the size that the database has after a checkpoint."""
        with closing(sqlite3.connect(self.database)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return self.database.stat().st_size


@asynccontextmanager
async def contenders(rig: Rig, *wanted: str) -> AsyncIterator[dict[str, Contender]]:
    """Start us and the run's peers, or those of them that are wanted, and take each through a first task."""
    async with AsyncExitStack() as stack:
        field = {OURS: await stack.enter_async_context(_ours(rig))}
        for name in rig.peers:
            if name in wanted or not wanted:
                field[name] = await stack.enter_async_context(_peer(rig, name))
        for contender in field.values():
            await contender.run(Task(5), 1)
        yield field


@asynccontextmanager
async def _ours(rig: Rig) -> AsyncIterator[Contender]:
    async def run(task: Task, sessions: int) -> None:
        await asyncio.gather(*(run_task(client, task) for _ in range(sessions)))

    async with rig.server() as server:
        client = await server.connect()
        database = server.home / DATABASE_FILE
        yield Contender(f"**AgentEvolver** {version(OURS)}", server.pid, database, run)


@asynccontextmanager
async def _peer(rig: Rig, name: str) -> AsyncIterator[Contender]:
    async def run(task: Task, sessions: int) -> None:
        process.stdin.write(json.dumps({"request": task.request, "sessions": sessions}).encode() + b"\n")
        for streamed_chars in json.loads(await read_line(process)):
            task.check(name, streamed_chars)

    database = Path(mkdtemp(dir=rig.folder)) / "peer.db"
    python, env = await _install(name), own_environment() | NO_TELEMETRY | dict(rig.model)
    async with child(f"peers.{name}", database, python=python, env=env) as (process, release):
        yield Contender(PEERS[name].label.format(release), process.pid, database, run)


async def _install(name: str) -> Path:
    """Return the peer's interpreter, first making its environment if that is missing or stale."""
    requirements = PEERS[name].requirements
    if not requirements:
        return Path(sys.executable)
    python, stamp = ENVIRONMENTS / name / "bin" / "python", ENVIRONMENTS / name / "installed"
    if not stamp.exists() or stamp.read_text() != repr(requirements):
        print(f"Installing {name}.", file=sys.stderr)
        uv = (sys.executable, "-m", "uv", "--quiet")
        await run_program(*uv, "venv", "--clear", "--python", sys.executable, ENVIRONMENTS / name)
        await run_program(*uv, "pip", "install", "--compile-bytecode", "--python", python, *requirements)
        stamp.write_text(repr(requirements))
    return python
