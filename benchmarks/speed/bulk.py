"""A pandas tool over many files, beside the script that someone would write in its place."""

import asyncio
import json
import math
import random
import sys
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import mkdtemp
from typing import Any

from agentevolver.client import Client

from .report import Report, Target, figure, ratios
from .rig import Rig, run_program, time_for
from .tools import PAUSE_S

ROWS = 1000
MAX_BATCH = 2500
"""So many results fit in the one frame of an answer."""
HEADING = "date,region,product,quantity,price"
TOOL = '''# /// script
# dependencies = ["pandas"]
# ///
import pandas as pd

def revenue(path: str) -> dict:
    """Add up a file of sales by region."""
    sales = pd.read_csv(path)
    return (sales["quantity"] * sales["price"]).groupby(sales["region"]).sum().to_dict()
'''
CASES = [
    {
        "arguments": {"path": "a.csv"},
        "files": {"a.csv": f"{HEADING}\n2026-01-01,north,p1,{quantity},0.5\n"},
        "expect": {"north": quantity / 2},
    }
    for quantity in (1, 2, 3)
]
QUICK_TOOL = '''import csv

def revenue(path: str) -> dict:
    """Stand in for the real tool, so that a quick run installs nothing."""
    rows = list(csv.DictReader(open(path)))
    return {"north": sum(int(row["quantity"]) * float(row["price"]) for row in rows)}
'''
START = "import gc, json, os, sys\nsys.path[:0] = sys.argv[1:]\n"
LOOP = """
for path in json.load(sys.stdin):
    print(json.dumps([path, revenue(path)]))
sys.stdout.flush()
os._exit(0)
"""
FORKING_LOOP = """
paths, cores = json.load(sys.stdin), os.cpu_count()
revenue(paths[0])
gc.freeze()
for number, path in enumerate(paths):
    if number >= cores:
        os.wait()
    if os.fork() == 0:
        os.write(1, json.dumps([path, revenue(path)]).encode() + b"\\n")
        os._exit(0)
os._exit(0)
"""
"""The least that a process for each call can cost: no sandbox, no log, no validation."""


def write_sales(folder: Path, count: int) -> dict[str, float]:
    """Write the files, and return the total of each."""
    chance, totals = random.Random(0), {}
    regions = ("north", "south", "east", "west")
    rows = [
        (f"2026-{n % 12 + 1:02}-{n % 28 + 1:02},{regions[n % 4]},p{n % 97}", n % 9 + 1, n % 9973 / 100)
        for n in range(20 * ROWS)
    ]
    lines = [(f"{start},{quantity},{price}\n", quantity * price) for start, quantity, price in rows]
    for number in range(count):
        texts, amounts = zip(*chance.choices(lines, k=ROWS), strict=True)
        (path := folder / f"{number:05}.csv").write_text(f"{HEADING}\n{''.join(texts)}")
        totals[str(path)] = sum(amounts)
    return totals


async def ship(client: Client, source: str) -> list[str]:
    """Make the tool live, and return the packages that it was given."""
    named = {"kind": "tool", "name": "revenue"}
    asked = await client.call("extension.propose", named, files={"tool.py": source}, cases=CASES)
    report = await client.call("extension.grant", named, digest=asked["digest"])
    if report["verdict"] != "passed":
        raise RuntimeError(f"The benchmark's tool did not pass the gate: {report['checks']}")
    await client.call("extension.promote", named, digest=asked["digest"])
    return report["packages"]


async def bulk(rig: Rig) -> Report:
    few, source = rig.size((500, TOOL), (3, QUICK_TOOL))
    home, folder = rig.new_home(), Path(mkdtemp(dir=rig.folder))
    totals = write_sales(folder, 10 * few)
    paths = [*totals]

    def check(answers: dict[str, dict[str, float] | None], count: int) -> None:
        for path in paths[:count]:
            if not math.isclose(sum((answers.get(path) or {}).values()), totals[path]):
                raise RuntimeError(f"The benchmark got a wrong total for {path}: {answers.get(path)}")

    async def script(loop: str, count: int) -> None:
        program = (sys.executable, "-c", START + source + loop, *home.glob("packages/*"))
        printed = await run_program(*program, stdin=json.dumps(paths[:count]).encode())
        check(dict(map(json.loads, printed.splitlines())), count)

    async def new_session() -> str:
        return (await client.call("session.create", workspace=str(folder)))["session_id"]

    async def batch(count: int, session_id: str | None = None) -> None:
        params, answers = {"name": "revenue", "session_id": session_id or await new_session()}, []
        for start in range(0, count, MAX_BATCH):
            calls = [{"path": Path(path).name} for path in paths[start:count][:MAX_BATCH]]
            answers += (await client.call("tool.map", params, calls=calls))["results"]
        check({path: each["data"] for path, each in zip(paths, answers, strict=False)}, count)

    async def warm_call() -> float:
        times_s = []
        for path in paths[: rig.size(30, 3)]:
            await asyncio.sleep(PAUSE_S)
            began = time.perf_counter()
            answer = await client.call("tool.call", name="revenue", arguments={"path": path}, session_id=warm)
            times_s.append(time.perf_counter() - began)
            if not answer["success"]:
                raise RuntimeError(f"The benchmark's tool failed: {answer['message']}")
        return median(times_s)

    def timed(*work: Any) -> Callable[[], Awaitable[float]]:
        return partial(time_for, partial(*work))

    async with rig.warm_server(home) as server:
        client = await server.connect()
        packages, level = await ship(client, source), (await client.call("hello"))["sandbox"]
        await batch(3, warm := await new_session())
        trials = {
            f"A script in one process, {few:,} files": timed(script, LOOP, few),
            "That script with a fork for each file, on every core": timed(script, FORKING_LOOP, few),
            f"`tool.map`, {few:,} files, in a new session": timed(batch, few),
            f"`tool.map`, {few:,} files, on warm workers": timed(batch, few, warm),
            f"`tool.map`, {10 * few:,} files, in a new session": timed(batch, 10 * few),
            "A fresh interpreter that imports pandas and reads one file": timed(script, LOOP, 1),
            "A warm `tool.call` on one file": warm_call,
        }
        found = await rig.interleave(trials, rounds=3)
    plain, _, cold, _, many, fresh, single = found.values()
    pandas = next((each.replace("==", " ") for each in packages if each.startswith("pandas==")), "No pandas")
    rows = [[name, figure(times_s, 1e3)] for name, times_s in found.items()]
    return Report(
        [[f"{pandas} at the `{level}` level", "ms"], *rows],
        [
            Target(
                "`tool.map` in a new session, over the script in one process", ratios(cold, plain), at_most=2
            ),
            Target("Ten times the files, over the few", ratios(many, cold), at_most=10),
            Target("A fresh interpreter over a warm call", ratios(fresh, single), at_least=20),
        ],
    )
