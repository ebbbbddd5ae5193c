"""Small steps that the tests of sessions share."""

import asyncio
import json
from contextlib import aclosing, suppress

import psutil

from agentevolver.model import Call, Turn, Usage
from tests.support.gateway import TERMINAL, WAIT_S
from tests.support.waiting import eventually


async def new_session(client, **params):
    return (await client.call("session.create", **params))["session_id"]


async def submit(client, session_id, content="Go.", **params):
    return (await client.call("task.submit", session_id=session_id, content=content, **params))["task_id"]


async def until(client, session_id, *types, count=1, task_id=None):
    """Return the session's `count`th event of one of these types, once it has happened."""
    async with asyncio.timeout(WAIT_S), client.subscribe(session_id) as stream:
        async for event in stream:
            count -= event.type in types and task_id in (None, event.task_id)
            if not count:
                return event
    raise AssertionError(f"The session ended without {types}.")


async def ending(client, session_id, task_id=None):
    return await until(client, session_id, *TERMINAL, task_id=task_id)


async def pages(client, method, **params):
    yield (page := await client.call(method, params))
    while page["next_cursor"]:
        yield (page := await client.call(method, params, cursor=page["next_cursor"]))


async def stored(client, session_id):
    """Return all of a session's events as dictionaries, by way of an export."""
    async with aclosing(pages(client, "session.export", session_id=session_id)) as pieces:
        text = "".join([piece["text"] async for piece in pieces])
    return [json.loads(line) for line in text.split("\n")[:-1]]


async def working_in(folder):
    """Return the processes below this one that work in `folder`, once one has made the file `begun`."""
    await eventually(lambda: (folder / "begun").exists())
    found = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [child] if child.cwd() == str(folder) else []
    assert found
    return found


def survivors(processes):
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            alive += [process] if process.is_running() and process.status() != psutil.STATUS_ZOMBIE else []
    return alive


def payloads(events, kind):
    return [event["payload"] for event in events if event["type"] == kind]


def calling(name, **arguments):
    return Turn(calls=[Call(name, arguments)])


def stalled(text="Let me think about it."):
    """Return a reply that stops after its first delta, until its `pause` is set."""
    return Turn(text, pause=asyncio.Event())


def costing(dollars):
    """Return the usage that costs this much at `PRICES`."""
    return Usage(input_tokens=round(dollars * 1000), output_tokens=0)


PRICES = {"prices": {"anthropic:claude-sonnet-5-6": {"input": 1000, "output": 0}}}
