"""One component, handled through the gateway as a client would."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from textwrap import dedent

from agentevolver.capability import Conflict, NotFound
from agentevolver.client import Client
from agentevolver.component import Components, Promotions
from agentevolver.component.evidence import Verification
from agentevolver.component.files import ENTRY_FILES
from agentevolver.component.proposals import Submission
from agentevolver.component.tables.verifications import append_verification
from agentevolver.component.tables.versions import submit
from agentevolver.component.types import Key, VersionContent
from agentevolver.model import Call, Turn
from tests.support.gateway import TOKEN, run_task


def double(body="return x * 2", *, header="", name="double"):
    """Return the source of a tool whose cases are `DOUBLES`."""
    lines = "\n    ".join(dedent(body).strip().splitlines())
    return f'{dedent(header)}\ndef {name}(x: int):\n    """Multiply a whole number by two."""\n    {lines}\n'


def doubles(*numbers):
    return [{"arguments": {"x": x}, "expect": x * 2} for x in numbers]


DOUBLES = doubles(1, 2, 3)


def statuses(report):
    return {check["name"]: check["status"] for check in report["checks"]}


def check(report, name):
    return next(each for each in report["checks"] if each["name"] == name)


def proposing(source, cases=DOUBLES, name="double", **more):
    return Turn(calls=[Call("propose_tool", {"name": name, "source": source, "cases": cases, **more})])


def results(events):
    return [event.payload for event in events if event.type == "tool.completed"]


async def new_session(client):
    return (await client.call("session.create"))["session_id"]


@asynccontextmanager
async def allowing_drafts(served, session_id):
    """Say yes whenever a draft would stand in for an operator's own version."""

    async def allow():
        async for event in events:
            if event.type == "approval.requested" and event.payload["scope"].startswith("drafts of"):
                approval_id = event.payload["approval_id"]
                with suppress(NotFound, Conflict):  # An earlier task's.
                    await watcher.call("approval.respond", approval_id=approval_id, decision="allow_once")

    async with Client(served.url, TOKEN) as watcher, watcher.subscribe(session_id) as events:
        allowing = asyncio.create_task(allow())
        try:
            yield
        finally:
            allowing.cancel()
            await asyncio.wait([allowing])


async def play(served, session_id, *turns, content="Go."):
    """Run a task in which the model says these turns, and return the results of its calls."""
    served.model.play([*turns, "Done."])
    async with allowing_drafts(served, session_id):
        events = await run_task(served.client, session_id, content)
    assert events[-1].type == "task.completed", events[-1]
    return results(events)


async def stream_text(client, session_id):
    page = await client.call("session.events", session_id=session_id, limit=1000)
    return json.dumps(page["events"])


async def next_event(stream, event_type):
    async for event in stream:
        if event.type == event_type:
            return event.payload
    raise AssertionError(f"The stream ended without {event_type}.")


@dataclass
class Evolved:
    client: Client
    name: str = "double"
    kind: str = "tool"

    async def ask(self, method, **params):
        return await self.client.call(f"extension.{method}", kind=self.kind, name=self.name, **params)

    async def propose(self, source, cases=DOUBLES, **params):
        return await self.ask("propose", files={ENTRY_FILES[self.kind]: source}, cases=cases, **params)

    async def ship(self, source, cases=DOUBLES, **params):
        """Propose and promote, and return the digest."""
        report = await self.propose(source, cases, **params)
        assert report["verdict"] == "passed", report["checks"]
        return (await self.ask("promote", digest=report["digest"]))["live"]

    async def call(self, session_id=None, **arguments):
        return await self.client.call("tool.call", name=self.name, arguments=arguments, session_id=session_id)

    async def live(self):
        return (await self.ask("get"))["live"]

    async def evidence(self, digest, name):
        return check((await self.ask("review", digest=digest))["verification"], name)


async def promote_many(served, numbers):
    """Make `double_<n>` live for each number. They share one real run of the gate, which takes a process."""
    report = await Evolved(served.client).propose(double())
    evidence = Verification.model_validate(report | {"base": None})
    submission = Submission(author=evidence.author, reason="", cases=(), retire=())

    def write(tx):
        for number in numbers:
            key = Key("tool", f"double_{number}")
            version = submit(
                tx, key, VersionContent({"tool.py": double(name=key.name)}, "", False), submission
            )
            append_verification(tx, evidence.model_copy(update=version.ref), (), {})
            served.runtime.require(Promotions).push(tx, key, version.digest, "operator")

    await served.runtime.require(Components).change(write)


def save(folder, source, cases=DOUBLES, entry="tool.py"):
    """Write a component's folder, as a person would."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "cases.json").write_text(json.dumps(cases))
    (folder / entry).write_text(source)
