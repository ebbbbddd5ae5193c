"""What the gateway costs: a round trip, a fan-out, an idle connection and a start."""

import asyncio
import json
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from statistics import median

from websockets.asyncio.client import ClientConnection, connect

from tests.support.gateway import ServerProcess

from .report import Report, Target, figure, ratios
from .rig import Rig, child, memory_bytes, run_program, settled_cpu_s, time_for

OURS, BARE = "**AgentEvolver**", "bare `websockets`"
Open = Callable[[], Awaitable[ClientConnection]]


def dial(url: str) -> connect:
    return connect(url, compression=None, ping_interval=None, max_queue=None, proxy=None)


def dial_gateway(server: ServerProcess) -> connect:
    return dial(f"{server.ws_url}?token={server.token}")


async def exchange(connection: ClientConnection, method: str, **params: object) -> dict:
    await connection.send(_command(method, **params))
    answer = json.loads(await connection.recv())
    if answer.get("error"):
        raise RuntimeError(f"{method} failed: {answer['error']}")
    return answer


async def hello(rig: Rig) -> Report:
    trips = rig.size(2000, 200)

    async def trial(pid: int, connection: ClientConnection) -> tuple[float, float]:
        before_s = await settled_cpu_s(pid)
        times_s = [await time_for(partial(exchange, connection, "hello")) for _ in range(trips)]
        return median(times_s), (await settled_cpu_s(pid) - before_s) / trips

    async with (
        rig.warm_server() as server,
        child("bare_socket") as (bare, url),
        dial_gateway(server) as ours,
        dial(f"{url}/echo") as echo,
    ):
        trials = {OURS: partial(trial, server.pid, ours), BARE: partial(trial, bare.pid, echo)}
        found = await rig.columns(trials, rounds=9)
    rows = [[name, figure(trip_s, 1e6), figure(cost_s, 1e6)] for name, (trip_s, cost_s) in found.items()]
    target = Target("`hello`, over a JSON echo", ratios(found[OURS][0], found[BARE][0]), at_most=1.5)
    return Report([["", "Round trip, µs", "Server CPU, µs"], *rows], [target])


class Audience:
    """Counts the frames that reach many connections. Parsing them would make the client the bottleneck."""

    def __init__(self, connections: list[ClientConnection]) -> None:
        self.size = len(connections)
        self._frames = 0
        self._arrived = asyncio.Event()
        for connection in connections:
            connection.data_received = partial(self._count, bytearray())
            connection.transport.set_protocol(connection)

    async def until(self, frames_each: int) -> None:
        while self._frames < frames_each * self.size:
            self._arrived.clear()
            await self._arrived.wait()

    def _count(self, unread: bytearray, data: bytes) -> None:
        unread += data
        start = 0
        while len(unread) - start >= 4:  # RFC 6455, 5.2. No frame here needs the 64-bit length.
            length = unread[start + 1]
            end = start + (2 + length if length < 126 else 4 + int.from_bytes(unread[start + 2 : start + 4]))
            if end > len(unread):
                break
            self._frames += unread[start] == 0x81
            start = end
        del unread[:start]
        self._arrived.set()


async def fan_out(rig: Rig) -> Report:
    """Each frame that one client sends becomes one for every subscriber. Ours is on disk in between."""
    subscribers, events = rig.size((100, 300), (10, 10))
    frames: list[str] = []

    async def rates(
        pid: int, source: ClientConnection, sent: list[str], listen: Open, in_turn: bool
    ) -> tuple[float, float]:
        async with _held(subscribers, listen) as connections:
            audience = Audience(connections)
            before_s, began = await settled_cpu_s(pid), time.perf_counter()
            for number, frame in enumerate(sent, 1):
                await source.send(frame)
                await audience.until(number if in_turn else 0)
            await audience.until(events)
            spent = time.perf_counter() - began, await settled_cpu_s(pid) - before_s
        return tuple(subscribers * events / each for each in spent)

    async def ours(in_turn: bool) -> tuple[float, float]:
        async with dial_gateway(server) as source:
            session_id = (await exchange(source, "session.create"))["result"]["session_id"]
            renames = [_command("session.rename", session_id=session_id, name=str(n)) for n in range(events)]
            found = await rates(server.pid, source, renames, partial(_subscribe, server, session_id), in_turn)
        async with await _subscribe(server, session_id) as connection:
            frames[:] = [await connection.recv() for _ in range(events)]
        return found

    async def listen() -> ClientConnection:
        connection = await dial(f"{url}/listen")
        await connection.recv()
        return connection

    async def bare(in_turn: bool) -> tuple[float, float]:
        """Broadcast the frames that we last sent."""
        async with dial(f"{url}/broadcast") as source:
            return await rates(process.pid, source, frames, listen, in_turn)

    report = Report([[f"To {subscribers} subscribers", "", "Thousand frames a second", "A second of CPU"]])
    async with rig.warm_server() as server, child("bare_socket") as (process, url):
        for what, in_turn, least in (("in a burst", False, 0.5), ("one at a time", True, 0.2)):
            found = await rig.columns({OURS: partial(ours, in_turn), BARE: partial(bare, in_turn)})
            report.rows += [
                [f"Events {what}", name, *(figure(each, 1e-3) for each in found[name])] for name in found
            ]
            share = ratios(found[OURS][0], found[BARE][0])
            report.targets.append(Target(f"Frames a second over `broadcast`, {what}", share, at_least=least))
    return report


async def idle(rig: Rig) -> Report:
    count = rig.size(1000, 50)

    async def trial() -> float:
        # A new server each time, since memory that one round has freed would hide the next one's.
        async with rig.warm_server() as server:
            client = await server.connect()
            subscribe = partial(_subscribe, server, (await client.call("session.create"))["session_id"])
            async with _held(count // 5, subscribe):
                before_bytes = memory_bytes(server.pid)
                async with _held(count, subscribe):
                    return (memory_bytes(server.pid) - before_bytes) / count / 1e3

    found = await rig.interleave({OURS: trial}, rounds=3)
    return Report(
        [], [Target(f"kB for each of {count:,} idle, subscribed connections", found[OURS], at_most=40)]
    )


async def start(rig: Rig) -> Report:
    async def first_session(home: Path | None) -> float:
        serving, began = rig.server(home), time.perf_counter()
        async with serving as server, dial_gateway(server) as connection:
            await exchange(connection, "session.create")
            return time.perf_counter() - began

    sdk, used_home = "A new interpreter's `import anthropic`", rig.new_home()
    trials = {
        "Start to the first `session.create`, new home": partial(first_session, None),
        "Start to the first `session.create`, used home": partial(first_session, used_home),
        sdk: partial(
            time_for, partial(run_program, sys.executable, "-c", "import anthropic, os; os._exit(0)")
        ),
    }
    await first_session(used_home)
    await trials[sdk]()  # Each side has now compiled its bytecode.
    found = await rig.interleave(trials)
    return Report(
        [["", "ms"], *([name, figure(times_s, 1e3)] for name, times_s in found.items())],
        [
            Target(f"{name}, over the import", ratios(found[name], found[sdk]), at_most=0.5)
            for name in [*found][:2]
        ],
    )


def _command(method: str, **params: object) -> str:
    return json.dumps({"id": 1, "method": method, "params": params, "protocol_version": 1})


async def _subscribe(server: ServerProcess, session_id: str) -> ClientConnection:
    connection = await dial_gateway(server)
    await exchange(connection, "session.subscribe", session_id=session_id, after_seq=1)
    return connection


@asynccontextmanager
async def _held(count: int, open_one: Open) -> AsyncIterator[list[ClientConnection]]:
    connections: list[ClientConnection] = []
    try:
        for _ in range(count):
            connections.append(await open_one())
        yield connections
    finally:
        for connection in connections:
            connection.transport.abort()
