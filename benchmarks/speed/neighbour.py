"""What one user waits while another sends the worst input of each command."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import AsyncExitStack
from functools import partial
from math import ceil

from pydantic_core import to_json
from websockets.asyncio.client import ClientConnection

from agentevolver.client import Client

from .gateway import dial
from .report import Report, Target, number
from .rig import Rig, time_for
from .worst import REFUSED, Scene, Worst, worst_inputs

BOUND_MS = 250
PROBE_S = 0.02
SHOWN = 5
_RESPONSE = '{"kind":"response"'
_ACCEPTED = '{"kind":"response","id":1,"ok":true'


async def neighbour(rig: Rig) -> Report:
    copies, least_s, interval_s = rig.size((6, 0.5, PROBE_S), (1, 0, 1))
    async with rig.warm_server() as server, AsyncExitStack() as stack:
        # Operators, so that no rate limit holds either back, and every command is open to the busy one.
        created = await (await server.connect()).call("token.create", name="busy", role="operator")
        busy, other = await server.connect(created["token"]), await server.connect_as("other", "operator")
        scene = Scene(busy, rig)
        inputs = worst_inputs(scene)
        require_covered((await busy.call("hello"))["methods"], inputs)
        await scene.prepare()
        url = f"{server.ws_url}?token={created['token']}"
        senders = [await stack.enter_async_context(dial(url)) for _ in range(copies)]
        session_id = (await other.call("session.create"))["session_id"]
        probes = {"hello": partial(other.call, "hello"), "list_dir": partial(_list_dir, other, session_id)}
        waits_ms: dict[str, dict[str, list[float]]] = {}
        for method, worst in inputs.items():
            frames = await _frames(method, worst, copies)
            sending = asyncio.create_task(
                _send(method, frames, senders, busy, 0 if callable(worst) else least_s)
            )
            waits_ms[method] = await _probe(probes, sending, interval_s)

    slowest = sorted(waits_ms, key=lambda method: -max(map(_p99, waits_ms[method].values())))[:SHOWN]
    report = Report([["99th percentile, ms", *(f"`{name}`" for name in probes)]])
    report.rows += [
        [f"During `{each}`", *(number(_p99(waits_ms[each][name])) for name in probes)] for each in slowest
    ]
    for name in probes:
        by_command = [each[name] for each in waits_ms.values()]
        overall = _p99([wait for waits in by_command for wait in waits])
        report.targets += [
            Target(f"`{name}` at the 99th percentile, ms", [overall], at_most=BOUND_MS),
            Target(
                f"`{name}` during the worst command alone, ms", [max(map(_p99, by_command))], at_most=BOUND_MS
            ),
        ]
    report.notes = (
        f"These are the slowest of {len(inputs)} commands. {len(REFUSED)} of them are measured only as far "
        "as their refusal, since they need what the benchmark lacks, such as a service to log in to."
    )
    return report


def require_covered(methods: Iterable[str], inputs: Collection[str]) -> None:
    if missing := sorted(set(methods).difference(inputs)):
        raise RuntimeError(f"Add the worst input of {', '.join(missing)} to benchmarks/speed/worst.py.")


async def _frames(method: str, worst: Worst, copies: int) -> list[bytes]:
    """Encode them beforehand, or the other user would wait for this process and not for the server."""
    params = [await worst(copy) if callable(worst) else worst for copy in range(copies)]
    return [to_json({"id": 1, "method": method, "params": each}) for each in params]


async def _send(
    method: str, frames: Sequence[bytes], senders: Sequence[ClientConnection], busy: Client, least_s: float
) -> None:
    """Send them all at once, again until the time is up, and wait for the tasks that they began."""
    deadline, answers = time.monotonic() + least_s, []

    async def send(sender: ClientConnection, frame: bytes) -> None:
        while True:
            await sender.send(frame, text=True)
            while not (answer := await sender.recv()).startswith(_RESPONSE):
                pass
            answers.append(answer[:1000])
            if time.monotonic() > deadline:
                return

    await asyncio.gather(*map(send, senders, frames))
    accepted = [each for each in answers if each.startswith(_ACCEPTED)]
    if bool(accepted) == (method in REFUSED) or any('"code":"internal_error"' in each for each in answers):
        raise RuntimeError(f"The worst input of {method} no longer does what it should: {answers[0]}")
    if method in ("task.submit", "session.shell", "session.compact"):
        for answer in accepted:
            while not (await busy.call("task.get", json.loads(answer)["result"]))["finished_at"]:
                await asyncio.sleep(PROBE_S * 5)


async def _probe(probes: dict, sending: asyncio.Task[None], interval_s: float) -> dict[str, list[float]]:
    """Ask at a steady rate, without waiting for answers, so that a long stall counts many times."""
    waits_ms: dict[str, list[float]] = defaultdict(list)

    async def ask(name: str) -> None:
        waits_ms[name].append(await time_for(probes[name]) * 1e3)

    async with asyncio.TaskGroup() as asking:
        while not sending.done():
            for name in probes:
                asking.create_task(ask(name))
            await asyncio.wait([sending], timeout=interval_s)
    await sending
    return waits_ms


async def _list_dir(client: Client, session_id: str) -> None:
    if not (answer := await client.call("tool.call", name="list_dir", session_id=session_id))["success"]:
        raise RuntimeError(f"list_dir failed: {answer['message']}")


def _p99(samples: Sequence[float]) -> float:
    return sorted(samples)[ceil(len(samples) * 0.99) - 1]
