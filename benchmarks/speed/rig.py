"""The processes of a run, and the meters on them."""

import asyncio
import json
import os
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import TypeVar

import psutil

from agentevolver.agent.default.general import DefaultAgent
from agentevolver.client import Client
from tests.support.gateway import TERMINAL, ServerProcess

from .script import Task

K = TypeVar("K")
T = TypeVar("T")

ROOT = Path(__file__).parents[2]
QUIET_S = 0.05
QUIET_CPU_S = 0.0005
MAX_QUIET_CHECKS = 20


@dataclass(frozen=True)
class Rig:
    """What every part is given."""

    folder: Path
    model: Mapping[str, str]
    """The variables that point an SDK at the scripted model."""
    quick: bool
    peers: Sequence[str]
    soak_s: float

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def new_home(self) -> Path:
        """Make a home in which the default agent may take more than its 100 steps. All else is as shipped."""
        home = Path(mkdtemp(dir=self.folder)) / "home"
        (home / "agents").mkdir(parents=True)
        agent = DefaultAgent().model_dump(include={"description", "prompt", "deferred_tools"})
        (home / "agents" / "default.yaml").write_text(json.dumps(agent | {"max_steps": 10_000}))
        return home

    def server(self, home: Path | None = None) -> ServerProcess:
        return ServerProcess(home or self.new_home(), **self.model)

    @asynccontextmanager
    async def warm_server(self, home: Path | None = None) -> AsyncIterator[ServerProcess]:
        """Yield a server that has loaded its SDK, which it would otherwise do during a measurement."""
        async with self.server(home) as server:
            await run_task(await server.connect(), Task(2))
            yield server

    async def interleave(
        self, trials: Mapping[K, Callable[[], Awaitable[T]]], rounds: int = 5
    ) -> dict[K, list[T]]:
        """Run each trial once a round, in alternating order, so that a busy moment falls on them all."""
        results: dict[K, list[T]] = {name: [] for name in trials}
        for number in range(self.size(rounds, 1)):
            for name in reversed([*trials]) if number % 2 else trials:
                results[name].append(await trials[name]())
        return results

    async def columns(
        self, trials: Mapping[K, Callable[[], Awaitable[Sequence[float]]]], rounds: int = 5
    ) -> dict[K, list[Sequence[float]]]:
        """As `interleave`, for trials that give several figures: return the rounds of each figure."""
        return {
            name: [*zip(*rows, strict=True)] for name, rows in (await self.interleave(trials, rounds)).items()
        }


@asynccontextmanager
async def child(
    module: str, *arguments: object, python: object = sys.executable, env: Mapping[str, str] | None = None
) -> AsyncIterator[tuple[asyncio.subprocess.Process, str]]:
    """Run a module of this package, and yield it with its first line of output, which says it is ready."""
    process = await asyncio.create_subprocess_exec(
        *map(str, (python, "-m", f"{__package__}.{module}", *arguments)),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        cwd=ROOT,
        env=env,
    )
    try:
        yield process, await read_line(process)
    finally:
        if process.returncode is None:
            process.kill()
        await process.communicate()


async def read_line(process: asyncio.subprocess.Process) -> str:
    if not (line := await process.stdout.readline()):
        raise RuntimeError("A process of the benchmark ended early. Its own error is above.")
    return line.decode().strip()


async def run_program(*argv: object, stdin: bytes = b"") -> bytes:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*map(str, argv), stdin=pipe, stdout=pipe)
    output, _ = await process.communicate(stdin)
    if process.returncode:
        raise RuntimeError(f"{argv[0]} exited with status {process.returncode}.")
    return output


async def run_task(client: Client, task: Task, session_id: str | None = None) -> None:
    """Run a task as a subscribed client does, by default in a new session, and check all that it did."""
    if session_id is None:
        session = await client.call("session.create")
    else:
        session = await client.call("session.get", session_id=session_id)
    streamed_chars = calls = 0
    async with client.subscribe(session["session_id"], after_seq=session["last_seq"]) as events:
        await client.call("task.submit", session_id=session["session_id"], content=task.request)
        async for event in events:
            if event.type == "message.delta":
                streamed_chars += len(event.payload["text"])
            elif event.type == "tool.completed":
                calls += event.payload["success"]
            elif event.type in TERMINAL:
                break
    if event.type != "task.completed" or calls != task.steps - 1:
        raise RuntimeError(f"After {calls} good calls the task ended with {event.type}: {event.payload}")
    task.check("AgentEvolver", streamed_chars)


def cpu_s(pid: int) -> float:
    """Return the user and system time of all of a process's threads."""
    if sys.platform == "linux":
        # The id that clock_getcpuclockid(3) gives. Its clock counts nanoseconds, and /proc hundredths.
        return time.clock_gettime(~pid << 3 | 2)
    return sum(psutil.Process(pid).cpu_times()[:2])


async def settled_cpu_s(pid: int) -> float:
    """Wait until a process has nothing left to do, so that work which it put off is counted too."""
    now = cpu_s(pid)
    for _ in range(MAX_QUIET_CHECKS):
        await asyncio.sleep(QUIET_S)
        before, now = now, cpu_s(pid)
        if now - before < QUIET_CPU_S:
            break
    return now


async def cpu_for(pid: int, work: Callable[[], Awaitable[object]]) -> float:
    before = await settled_cpu_s(pid)
    await work()
    return await settled_cpu_s(pid) - before


async def time_for(work: Callable[[], Awaitable[object]], times: int = 1) -> float:
    """Return the mean time by the clock of `work`, done so many times in a row."""
    began = time.perf_counter()
    for _ in range(times):
        await work()
    return (time.perf_counter() - began) / times


def memory_bytes(pid: int) -> int:
    return psutil.Process(pid).memory_info().rss


def own_environment() -> dict[str, str]:
    """Return an environment without the developer's keys, proxies or tracing settings."""
    return {name: os.environ[name] for name in ("PATH", "HOME", "LANG") if name in os.environ}
