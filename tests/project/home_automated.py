"""What release 0.2.0 added to a home in use: learning, schedules, undo, caps, and an application's users."""

import asyncio
import json
import os
from contextlib import asynccontextmanager, closing
from unittest.mock import patch

import httpx2

from agentevolver import AgentNode, EmbeddedAgent
from agentevolver.agent import DEFAULT_AGENT
from agentevolver.channel import Channels
from agentevolver.cluster.volume import join
from agentevolver.gateway.allowances import Rate, SharedAllowances
from agentevolver.gateway.connection_counts import ConnectionCounts
from agentevolver.http_api import HttpListener
from agentevolver.model import Call, ScriptedServer, Turn
from agentevolver.session.leftovers import Leftovers
from agentevolver.store.schema import Migration, add_tables
from tests.broker.support import Site
from tests.channel.services.slack import Slack
from tests.extension.support import Evolved, double, doubles
from tests.learning.support import RIGHT, do, proposal, suggestions, three_chores
from tests.schedule.support import THINK, Scheduled, receiving
from tests.support.gateway import clean_environment
from tests.support.waiting import eventually

from .home_in_use import new_session, question, until

CENTURY_DAYS = 36_500
HOOK_SECRET = "not-a-real-secret-of-a-webhook"
SHOPPER = {"tenant": "shop", "user": "customer-7", "conversation": "order-17"}
STATE = '''\
# /// script
# [tool.agentevolver]
# hosts = ["{host}"]
# ///
import urllib.request

def state(order: int):
    """Say how an order stands."""
    with urllib.request.urlopen(f"http://{host}/orders?n={{order}}") as reply:
        return reply.read().decode()
'''


async def embed(home):
    """Leave an application's conversation, and one that a graph handed over."""
    async with ScriptedServer(["It has shipped.", "On Friday."]) as model:
        with patch.dict(os.environ, clean_environment(home, **model.environment), clear=True):
            async with EmbeddedAgent(DEFAULT_AGENT, home=home) as agent:
                await agent.ask("Where is my parcel?", **SHOPPER)
            said = [("user", "Is it paid?"), ("assistant", "Yes."), ("user", "When?")]
            await AgentNode(home=home)({"messages": [{"role": role, "content": text} for role, text in said]})


async def automate(served):
    """Fill a home, and return the questions whose answers show what is in it."""
    client = served.client
    await _expire_a_call(served)
    # Whenever the home is opened, nothing in it has become too old.
    for key in ("workspaces.keep_calls_days", "undo.keep_days", "learning.unused_days"):
        await client.call("config.set", key=key, value=CENTURY_DAYS)
    await _dispute(served)
    await client.call("config.set", key="examiner", value="off")
    await _read_an_api(served)
    learned, undone, schedules = await _learn(served), await _undo(served), await _schedule(served)
    await _chat_on_slack(served)

    await client.call("network.allow", hosts=["docs.example.com"])
    for name in ("analyst", "former"):
        await client.call("token.create", name=name, role="user")
    await client.call("token.revoke", name="former")
    guests = Migration("guests", 1, "CREATE TABLE guests_entries (name TEXT PRIMARY KEY);")
    await served.runtime.store.write(lambda tx: add_tables(tx, [guests]))  # As loading a plugin does.
    await served.runtime.store.execute("INSERT INTO guests_entries VALUES ('visitor')")

    tools = [{"kind": "tool", "name": name} for name in ("twice", "state", "region_totals")]
    for each in tools:
        await client.call("extension.tries.reset", **each)
    return [
        question("extension.calls", **tools[-1]),
        question("session.events", session_id=None, after_seq=0, limit=30),
        *(question("session.events", session_id=each, limit=1000) for each in (learned, undone)),
        question("task.changes", session_id=undone, diffs=True),
        question("suggestion.list", decided=True),
        *(question(method) for method in ("savings.get", "network.list", "token.list")),
        *(question(f"schedule.{verb}", schedule_id=each) for each in schedules for verb in ("get", "runs")),
        *(question(f"extension.{verb}", **each) for each in tools for verb in ("get", "cases.list")),
    ]


async def _expire_a_call(served):
    await served.client.call("tool.call", name="think", arguments={"thought": "Soon forgotten."})
    await served.client.call("config.set", key="workspaces.keep_calls_days", value=0)
    await served.runtime.require(Leftovers).reclaim()


async def _dispute(served):
    """Leave a version that was ruled right against second authors, one rolled back, and one sent back."""
    tool = Evolved(served.client, "twice")
    examined = json.dumps([*doubles(5, 7, 8), {"arguments": {"x": -4}, "expect": 8}])
    unsigned = double("return abs(x) * 2", name="twice")
    served.model.play(lambda prompt: examined if prompt.system.startswith("You are the exam") else unsigned)
    right = (await tool.propose(double(name="twice"), as_agent=True))["digest"]
    cases = (await tool.evidence(right, "second_opinions"))["cases"]
    (dispute,) = (each for each in cases if each["status"] == "disputed")
    await tool.ask("cases.settle", case_id=dispute["case_id"], ruling="dismiss", digest=right)
    await tool.ask("promote", digest=right)
    await tool.ship(double("return x << 1", name="twice"))
    await tool.ask("rollback", reason="It is no clearer.")

    odd = await tool.propose(double("return 0 if x == 4 else x * 2", name="twice"), as_agent=True)
    served.model.play(["I see no way."])
    comment = {"path": "tool.py", "line": 4, "text": "Why is 4 special?"}
    revising = await tool.ask("revise", digest=odd["digest"], comments=[comment])
    await until(served.client, revising["session_id"], "task.completed")


async def _read_an_api(served):
    tool, cases = (
        Evolved(served.client, "state"),
        [{"arguments": {"order": n}, "expect": "paid"} for n in (1, 2, 3)],
    )
    with closing(Site()) as desk:
        desk.serve("/orders", b"paid")
        digest = (await tool.propose(STATE.format(host=desk.host), cases))["digest"]
        await tool.ask("grant", digest=digest)
        await tool.ask("promote", digest=digest)


async def _learn(served):
    """Leave a tool that was written unasked after three chores, and has since failed on a large file."""
    client, tool = served.client, Evolved(served.client, "region_totals")
    await client.call("config.set", key="learning.mode", value="auto")
    written = asyncio.Event()

    def author(prompt):
        written.set()
        return "It is written." if prompt.step else proposal(RIGHT)

    await three_chores(served, author=author)
    await written.wait()
    (accepted,) = (each for each in await suggestions(client, decided=True) if each["session_id"])
    proposed = await until(client, accepted["session_id"], "tool.completed")
    await until(client, accepted["session_id"], "task.completed")
    await tool.ask("promote", digest=proposed["data"]["digest"])
    await client.call("config.set", key="learning.mode", value="suggest")

    totals = Call("region_totals", {"path": "april.csv", "out": "april-totals.txt"})
    rows = "region,amount\n" + "north,1\n" * 8_001
    used = await do(served, "Total the sales by region in april.csv.", totals, files={"april.csv": rows})
    await tool.call(used.session_id, path="april.csv", out="no/such/folder.txt")
    await client.call("tool.map", name="twice", session_id=used.session_id, calls=[{"x": 1}, {"x": 2}])
    await client.call("session.rename", session_id=used.session_id, name="April")
    return accepted["session_id"]


async def _undo(served):
    client, session_id = served.client, await new_session(served.client, "Undone")
    rewrite = Call("shell", {"command": "echo after > plan.txt"})
    done = await do(
        served, "Change the plan.", rewrite, files={"plan.txt": "before\n"}, session_id=session_id
    )
    await client.call("task.undo", task_id=done.task_id)
    await client.call("session.pin", session_id=session_id)
    return session_id


async def _schedule(served):
    """Leave one that is due in a century, and one that has delivered with a sealed secret and address."""
    later = await Scheduled.create(served.client, "Later", at="2126-12-31T08:00:00Z", **THINK)
    async with receiving() as receiver:
        signed = await Scheduled.create(served.client, "Signed", webhook=True, **THINK, **receiver.fields())
        assert (await signed.run())["delivery"]["status"] == "sent"
    return later.id, signed.id


async def _chat_on_slack(served):
    """Unlike Telegram, it notes how far it has read each chat."""
    slack, call = Slack(), served.client.call
    async with slack.stack:
        await slack.start(None, None)
        for name, value in slack.secrets.items():
            await call("secret.set", name=name, value=value)
        for key, value in (slack.settings | {"allow": [slack.ana], "enabled": True}).items():
            await call("config.set", key=f"channels.slack.{key}", value=value)
        served.model.play(["Good morning."])
        async with Channels(served.gateway):
            await slack.say("Good morning.", slack.ana)
            await slack.next()
        await call("config.set", key="channels.slack.enabled", value=False)


async def post_hooks(served, schedule_id, *bodies):
    """Post each body with itself as its key, and return the answers."""
    async with HttpListener(served.gateway, 0) as listener, httpx2.AsyncClient(trust_env=False) as http:
        url, proof = f"http://127.0.0.1:{listener.port}/hooks/{schedule_id}", f"Bearer {HOOK_SECRET}"
        headers = ({"Authorization": proof, "Idempotency-Key": body} for body in bodies)
        answers = [await http.post(url, content=each["Idempotency-Key"], headers=each) for each in headers]
    return [each.raise_for_status().json() for each in answers]


@asynccontextmanager
async def unfinished_runs(served, telegram):
    """Hold a webhook's run in mid-reply under a cap, and another that waits behind it with its body."""
    client, store = served.client, served.runtime.store
    for key, value in (("daily_spend_usd", 1000), ("include_operators", True)):
        await client.call("config.set", key=f"limits.{key}", value=value)
    served.model.play([Turn("Never ends.", pause=asyncio.Event())])
    served.model.prompts.clear()
    delivery = {"channel": "telegram", "chat": telegram.ben}
    hooked = await Scheduled.create(
        client, "Hooked", webhook=True, secret=HOOK_SECRET, content="File this.", delivery=delivery
    )
    await post_hooks(served, hooked.id, "first", "second")
    await eventually(lambda: len(served.model.prompts) == 1)

    # One server alone writes none of these, so they are written as a cluster's gateway writes them.
    await join(store, served.runtime.config.home)
    await SharedAllowances(store).take(Rate("tasks analyst", 100, 3600))
    await store.write(lambda tx: ConnectionCounts(store)._publish(tx, {"analyst": 1}))
    # As if the server had stopped while it was indexing an earlier release's sessions.
    await store.execute("INSERT INTO unindexed_sessions SELECT id FROM sessions WHERE name = 'Undone'")
    yield
