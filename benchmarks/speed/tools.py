"""What an evolved tool costs: a call, and the gate."""

import asyncio
import json
import sys
from contextlib import AsyncExitStack
from functools import partial
from itertools import count
from statistics import median

from agentevolver.client import Client
from agentevolver.sandbox import Sandbox
from tests.support.gateway import serving

from .report import Report, Target, figure, ratios
from .rig import Rig, run_program, time_for

PAUSE_S = 0.02
FUNCTION = '''
def measure(thought: str) -> int:
    """Count the characters of a thought."""
    return len(thought)
'''
CLASS = """
from pydantic import Field
from agentevolver import Response, Tool

class Measure(Tool):
    name: str = Field(default="measure")
    description: str = Field(default="Count the characters of a thought.")
    mutates: bool = Field(default=False)

    async def __call__(self, thought: str) -> Response:
        return Response(message="Counted.", data=len(thought))
"""
FRESH = f"""
import asyncio, json, os, sys
{CLASS}
print(asyncio.run(Measure()(**json.load(sys.stdin))).model_dump_json(), flush=True)
os._exit(0)
"""
"""All that a runtime with no workers would have a new interpreter do: no sandbox, no log, no validation."""


async def propose(client: Client, source: str, cases: int = 3) -> str:
    examples = [{"arguments": {"thought": "a" * length}, "expect": length} for length in range(cases)]
    report = await client.call(
        "extension.propose", kind="tool", name="measure", files={"tool.py": source}, cases=examples
    )
    if report["verdict"] != "passed":
        raise RuntimeError(f"The benchmark's tool did not pass the gate: {report['checks']}")
    return report["digest"]


async def ship(client: Client, source: str = FUNCTION) -> None:
    await client.call("extension.promote", kind="tool", name="measure", digest=await propose(client, source))


async def call_tool(client: Client, session_id: str, thought: str = "A thought.") -> None:
    answer = await client.call(
        "tool.call", name="measure", arguments={"thought": thought}, session_id=session_id
    )
    if answer["data"] != len(thought):
        raise RuntimeError(f"The benchmark's tool failed: {answer['message']}")


async def call(rig: Rig) -> Report:
    calls, numbers = rig.size(50, 5), count()

    async def warm(client: Client, session_id: str, pause_s: float) -> float:
        times_s = []
        for _ in range(calls):
            await asyncio.sleep(pause_s)
            times_s.append(await time_for(partial(call_tool, client, session_id, f"Number {next(numbers)}.")))
        return median(times_s)

    async def cold(client: Client) -> float:
        return await time_for(partial(call_tool, client, (await client.call("session.create"))["session_id"]))

    async def serve(source: str) -> tuple[Client, str]:
        client = await (await stack.enter_async_context(rig.warm_server())).connect()
        await ship(client, source)
        session_id = (await client.call("session.create"))["session_id"]
        await call_tool(client, session_id)
        return client, session_id

    fresh = "A fresh interpreter that loads the class and calls it, unconfined"
    once = partial(run_program, sys.executable, "-c", FRESH, stdin=json.dumps({"thought": "A"}).encode())
    async with AsyncExitStack() as stack:
        as_class, as_function = await serve(CLASS), await serve(FUNCTION)
        level = (await as_class[0].call("hello"))["sandbox"]
        await once()
        judged = {
            "A `Tool` class": partial(warm, *as_class, PAUSE_S),
            "A function": partial(warm, *as_function, PAUSE_S),
            "A `Tool` class, calls back to back": partial(warm, *as_class, 0),
            "A function, calls back to back": partial(warm, *as_function, 0),
        }
        others = {
            "A session's first call, which starts its worker": partial(cold, as_class[0]),
            fresh: partial(time_for, once, rig.size(3, 1)),
        }
        found = await rig.interleave(judged | others)
    rows = [[name, figure(times_s, 1e3)] for name, times_s in found.items()]
    return Report(
        [[f"`tool.call` at the `{level}` level", "ms"], *rows],
        [
            Target(
                f"{name}: a fresh interpreter over a warm call",
                ratios(found[fresh], found[name]),
                at_least=25,
            )
            for name in judged
        ],
    )


async def gate(rig: Rig) -> Report:
    async def trial() -> tuple[float, int]:
        async with serving(rig.new_home()) as served:
            await ship(served.client)
            held_out = [{"arguments": {"thought": "b" * length}, "expect": length} for length in range(1, 11)]
            await served.client.call("extension.cases.add", kind="tool", name="measure", cases=held_out)
            await call_tool(served.client, (await served.client.call("session.create"))["session_id"])
            before = served.runtime.require(Sandbox).starts
            time_s = await time_for(partial(propose, served.client, CLASS, cases=40))
            return time_s, served.runtime.require(Sandbox).starts - before

    times_s, counts = (await rig.columns({"gate": trial}, rounds=3))["gate"]
    return Report(
        [["", "ms"], ["The gate on 40 own cases, 10 held out and a replay", figure(times_s, 1e3)]],
        [Target("Interpreters that it starts", counts, at_most=3)],
    )
