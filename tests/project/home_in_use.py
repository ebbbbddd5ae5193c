"""A home in the middle of its work: all that `home_life.py` leaves out, and four unfinished tasks."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from agentevolver.channel import Channels
from agentevolver.model import Call, HttpError, Turn
from tests.channel.services.telegram import Telegram
from tests.extension.support import Evolved, double, doubles, next_event, play, proposing, save
from tests.support.gateway import run_task, serving
from tests.support.waiting import eventually

FILES = {
    "agents/reviewer.yaml": (
        "description: Reviews a text.\nprompt: You review.\ntools: []\ninput_template: 'Review {{ input }}'\n"
        "output_schema: {type: object, properties: {defects: {type: array}}, required: [defects]}\n"
    ),
    "skills/minutes/SKILL.md": "---\nname: minutes\ndescription: Use for minutes.\n---\n\nList who came.\n",
    "mcp.json": json.dumps({"mcpServers": {"desk": {"command": "${PYTHON}", "args": ["${DESK_SERVER}"]}}}),
}
NETWORK = (
    '# /// script\n# [tool.agentevolver]\n# network = true\n# secrets = ["DESK_TOKEN"]\n# ///\nimport os'
)
LONG_REQUEST = "Keep this: " + "Grüße 🚆 " * 10_000
TOO_LONG = HttpError(400, "prompt is too long: 9000 tokens > 8000 maximum", code="context_length_exceeded")


@asynccontextmanager
async def serving_with_services(home, script=()):
    """Yield the gateway, which has an MCP server, and the loopback Telegram that it is set up for."""
    telegram = Telegram()
    async with telegram.stack:
        await telegram.start(None, None)
        environ = telegram.secrets | {
            "PYTHON": sys.executable,
            "DESK_SERVER": str(Path(__file__).parents[1] / "connector" / "plain_server.py"),
            "AGENTEVOLVER_CHANNELS__TELEGRAM__API_URL": telegram.url,
        }
        async with serving(home, environ=environ, script=script) as served:
            yield served, telegram


def calling(name, /, **arguments):
    return Turn(calls=[Call(name, arguments)])


def question(method, **params):
    return {"token": None, "method": method, "params": params}


async def new_session(client, name, mode=None):
    session_id = (await client.call("session.create", name=name))["session_id"]
    if mode:
        await client.call("session.mode.set", session_id=session_id, mode=mode)
    return session_id


async def until(client, session_id, event_type):
    async with client.subscribe(session_id) as stream:
        return await next_event(stream, event_type)


async def finish_work(served):
    """Fill a home, and return the questions whose answers show what is in it."""
    client, home = served.client, served.runtime.config.home
    for name, text in FILES.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    await client.call("mcp.list", wait=True)
    await client.call("config.set", key="memory.extract_after", value=0)
    sessions = [await _evolve(served), await _converse(served), await _remember(served)]
    long = await new_session(client, "Long")
    served.model.play(["Kept."])
    submitted, *_ = await run_task(client, long, LONG_REQUEST)
    await client.call("session.rename", session_id=long, name="Very long", idempotency_key="once")

    tools = [{"kind": "tool", "name": name} for name in ("double", "remote", "saved", "drafted")]
    return [
        *(question("session.events", session_id=each, limit=1000) for each in (*sessions, long)),
        question("session.payload", session_id=long, seq_no=submitted.seq_no, offset=85_000),
        *(question(method) for method in ("extension.inbox", "memory.get", "memory.history")),
        question("skill.get", name="minutes"),
        question("extension.calls", **tools[0]),
        *(question(f"extension.{verb}", **each) for each in tools for verb in ("get", "cases.list")),
    ]


async def _evolve(served):
    """Leave a flagged tool with a rejected revision, one with grants, one from a folder, and a draft."""
    client, session_id = served.client, await new_session(served.client, "Tools")
    tool, remote = Evolved(client), Evolved(client, "remote")
    await tool.ask("cases.add", cases=doubles(8, 9))
    await tool.ship(double("return x * 2 if x else [][0]"))
    held_out = [each for each in (await tool.ask("cases.list"))["cases"] if each["origin"] == "operator"]
    await tool.ask("cases.retire", case_id=held_out[0]["case_id"], reason="It adds nothing.")
    await play(served, session_id, calling("double", x=4), calling("double", x=0))
    await play(served, session_id, calling("find_component", query="multiply"))
    revision = await tool.propose(double("return x + x"))
    await tool.ask("reject", digest=revision["digest"], reason="Not now.")

    await client.call("secret.set", name="DESK_TOKEN", value="not-a-real-token")
    body = 'return x * 2 * ("DESK_TOKEN" in os.environ)'
    asked = await remote.propose(double(body, header=NETWORK, name="remote"))
    await remote.ask("grant", digest=asked["digest"])
    await remote.ask("promote", digest=asked["digest"])

    save(served.runtime.config.home / "components" / "saved", double("return x << 1", name="saved"))
    await client.call("extension.scan")

    turns = iter([proposing(double("return 2 * x", name="drafted"), name="drafted"), "Done."])
    examiner = json.dumps(doubles(5, -4))
    served.model.play(lambda prompt: next(turns) if prompt.tools else examiner)
    await run_task(client, session_id, "I keep needing twice a number.")
    for name in ("double", "remote", "saved", "drafted"):
        await Evolved(client, name).ask("tries.reset")  # They would lapse in a day, and the answers change.
    return session_id


async def _converse(served):
    """Leave a sub-agent's work, a skill's, an MCP server's, a summary, and tasks that did not complete."""
    client, model, session_id = served.client, served.model, await new_session(served.client, "Talk")
    delegation = calling("delegate", agent="reviewer", request="the minutes")
    await play(served, session_id, delegation, "It is fine.", '{"defects": []}')
    await play(served, session_id, calling("skill", name="minutes"), calling("desk__echo", ticket=7))
    model.play(["It has none.", '{"defects": []}'])
    await run_task(client, session_id, "the agenda", agent="reviewer")
    await play(served, session_id, TOO_LONG, "The minutes were reviewed.", content="What next?")
    model.play([HttpError(401, "No such key.")])
    await run_task(client, session_id, "Try again.")
    model.play([Turn("Never ends.", pause=asyncio.Event())])
    model.prompts.clear()
    task = await client.call("task.submit", session_id=session_id, content="Go on.")
    await eventually(lambda: len(model.prompts) == 1)
    await client.call("task.submit", session_id=session_id, content="Be brief.", steer=True)
    await client.call("task.cancel", task_id=task["task_id"])
    await until(client, session_id, "task.cancelled")
    return session_id


async def _remember(served):
    client, session_id = served.client, await new_session(served.client, "Facts")
    await client.call("config.set", key="memory.extract_after", value=2)
    served.model.play(["Noted.", '{"facts": ["Takes the minutes on Mondays."]}'])
    await run_task(client, session_id, "I take the minutes on Mondays.")
    await until(client, session_id, "memory.extracted")
    await client.call("config.set", key="memory.extract_after", value=0)
    return session_id


async def interrupt_a_task(served):
    """Return the session of a task that the next start must resume."""
    session_id = await new_session(served.client, "Resumed")
    served.model.play([Turn("Never ends.", pause=asyncio.Event())])
    served.model.prompts.clear()
    await served.client.call("task.submit", session_id=session_id, content="Take your time.")
    await eventually(lambda: len(served.model.prompts) == 1)
    return session_id


@asynccontextmanager
async def unfinished_work(served, telegram):
    """Hold a task at an approval, one behind it, one in a command, and one from a chat in mid-reply."""
    client, model = served.client, served.model

    # A century, so that the approval still waits whenever the home is opened.
    await client.call("config.set", key="approval.timeout_s", value=100 * 365 * 86_400)
    asking = await new_session(client, "Asking", mode="ask")
    model.play([calling("write_file", path="a.txt", content="A"), calling("desk__write", ticket=8)])
    await client.call("task.submit", session_id=asking, content="Write it down, and file a ticket.")
    async with client.subscribe(asking) as stream:
        first = await next_event(stream, "approval.requested")
        await client.call("approval.respond", approval_id=first["approval_id"], decision="allow_session")
        await next_event(stream, "approval.requested")
    await client.call("task.submit", session_id=asking, content="Then write another.")

    running = await new_session(client, "Running")
    model.play([calling("shell", command="echo paid >> ledger.txt; sleep 600")])
    await client.call("task.submit", session_id=running, content="Pay.")
    await until(client, running, "tool.started")
    ledgers = (served.runtime.config.home / "workspaces").rglob
    await eventually(lambda: any(each.read_text() for each in ledgers("ledger.txt")))

    for key, value in (("allow", [telegram.ana]), ("enabled", True)):
        await client.call("config.set", key=f"channels.telegram.{key}", value=value)
    async with Channels(served.gateway):
        model.play(["Hello.", Turn("Never ends.", pause=asyncio.Event())])
        model.prompts.clear()
        await telegram.say("My name is on the list.", telegram.ana)
        await telegram.next()
        await telegram.say("Are you there?", telegram.ana)
        await eventually(lambda: len(model.prompts) == 2)
        yield
