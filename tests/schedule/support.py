"""Schedules as a client handles them, and a receiver of outgoing webhooks."""

import asyncio
import base64
import hmac
import itertools
import json
import random
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime

from aiohttp import web

from agentevolver.client import Client
from tests.support.gateway import WAIT_S

NEVER = {"cron": "0 0 29 2 *"}
THINK = {"tool": "think", "arguments": {"thought": "Tick."}}
_NUMBERS = itertools.count(1)


def ms(time):
    return round(datetime.fromisoformat(time).timestamp() * 1000)


@dataclass
class Scheduled:
    client: Client
    saved: dict

    @classmethod
    async def create(cls, client, name=None, **fields):
        name = name or f"Chore {next(_NUMBERS)}"
        return cls(client, await client.call("schedule.create", name=name, **fields))

    @property
    def id(self):
        return self.saved["schedule_id"]

    async def ask(self, verb, **params):
        return await self.client.call(f"schedule.{verb}", schedule_id=self.id, **params)

    async def runs(self):
        """Return them all, oldest first."""
        pages = [await self.ask("runs")]
        while cursor := pages[-1]["next_cursor"]:
            pages.append(await self.ask("runs", cursor=cursor))
        return [run for page in pages for run in page["runs"]][::-1]

    async def until(self, condition):
        async with asyncio.timeout(WAIT_S):
            while not condition(runs := await self.runs()):
                await asyncio.sleep(0.02)
        return runs

    async def settled(self):
        """Wait until nothing runs or is being delivered, and return the runs."""
        return await self.until(lambda runs: not any(map(_unsettled, runs)))

    async def run(self, **params):
        run_id = (await self.ask("run", **params))["run_id"]
        return next(run for run in await self.settled() if run["run_id"] == run_id)


def _unsettled(run):
    return run["status"] == "running" or (run["delivery"] or {}).get("status") == "pending"


def having(status, count=1):
    return lambda runs: sum(run["status"] == status for run in runs) >= count


def standard_signature(secret, message_id, sent, body):
    key = base64.b64decode(secret.removeprefix("whsec_"))
    return (
        "v1," + base64.b64encode(hmac.digest(key, f"{message_id}.{sent}.".encode() + body, "sha256")).decode()
    )


@dataclass
class Receiver:
    """It takes only what is signed with `secret`, and first answers with each of `faults`."""

    url: str = ""
    secret: str = "whsec_" + base64.b64encode(b"the receiver's own key").decode()
    faults: list = field(default_factory=list)
    ids: list = field(default_factory=list)
    taken: asyncio.Queue = field(default_factory=asyncio.Queue)

    def fields(self, **delivery):
        return {"delivery": {"url": self.url, **delivery}, "delivery_secret": self.secret}

    async def next(self):
        return (await asyncio.wait_for(self.taken.get(), WAIT_S))["data"]

    async def receive(self, request):
        body, headers = await request.read(), request.headers
        self.ids.append(headers["webhook-id"])
        expected = standard_signature(self.secret, headers["webhook-id"], headers["webhook-timestamp"], body)
        if headers["webhook-signature"] != expected:
            return web.Response(status=401)
        if self.faults:
            return web.Response(status=self.faults.pop(0))
        self.taken.put_nowait(json.loads(body))
        return web.Response(status=204)


@asynccontextmanager
async def receiving():
    receiver, app = Receiver(), web.Application()
    app.router.add_post("/results", receiver.receive)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        receiver.url = f"http://127.0.0.1:{runner.addresses[0][1]}/results"
        yield receiver
    finally:
        await runner.cleanup()


async def survive_kills(gateways, kills, folder):
    """Kill gateways under a one-second schedule, and hold the record against what the tool really did."""
    chance, ticks = random.Random(0), folder / "ticks"
    command = "echo tick >> ticks; sleep 0.2"
    schedule = await Scheduled.create(
        await gateways[0].connect(),
        every_s=1,
        tool="shell",
        arguments={"command": command},
        workspace=str(folder),
    )
    await schedule.until(having("completed"))
    for number in range(kills):
        # Every other kill aims at the moments around a due time, when the work is being handed on.
        wait_s = (ms(schedule.saved["next_at"]) / 1000 - datetime.now().timestamp()) % 1
        await asyncio.sleep(chance.uniform(0, 1) if number % 2 else wait_s + chance.uniform(0, 0.04))
        killed = chance.sample(gateways, chance.randint(1, len(gateways)))
        await asyncio.gather(*(each.kill() for each in killed))
        for each in killed:  # In turn, since each learns its port from the home's one address file.
            await each.start()
    schedule.client = await gateways[-1].connect()
    completed = sum(run["status"] == "completed" for run in await schedule.runs())
    await schedule.until(having("completed", completed + 1))
    await schedule.ask("pause")
    runs = await check_ticks(schedule, ticks)
    await schedule.ask("delete")
    return runs


async def check_ticks(schedule, ticks, excuses=("Outcome unknown",)):
    """Given a paused one-second schedule, check that each due time has one run, and return the runs."""
    runs = await schedule.settled()
    first_ms = ms(schedule.saved["next_at"])
    due = [ms(run["due_at"]) + 1000 * later for run in runs for later in range(run["due_count"])]
    assert due == list(range(first_ms, first_ms + 1000 * len(due), 1000))
    ran = [run for run in runs if run["started_at"]]
    assert all(ms(run["started_at"]) >= ms(run["due_at"]) for run in ran)
    assert all(ms(one["finished_at"]) <= ms(two["started_at"]) for one, two in itertools.pairwise(ran))
    unknown = [run for run in ran if run["status"] != "completed"]
    assert all(run["result"].startswith(excuses) for run in unknown), unknown
    assert len(ran) - len(unknown) <= len(ticks.read_text().split()) <= len(ran)
    sessions, cursor = [], {}
    while cursor is not None:
        page = await schedule.client.call("session.list", source="schedule", **cursor)
        sessions += [each["session_id"] for each in page["sessions"]]
        cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}
    assert sorted(sessions) == sorted(run["session_id"] for run in ran)
    return runs
