"""The network as an effect, and drafts over what is locked or an operator's own."""

import asyncio
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest
from rich.console import Console

from agentevolver.capability import Forbidden
from agentevolver.component.files import ENTRY_FILES
from agentevolver.extension import OpenRequests, VersionReview
from agentevolver.extension.cli.evidence import render_review
from agentevolver.model import Call, Turn
from tests.support.gateway import WAIT_S, run_task

from . import test_environments as environments
from . import test_skills_and_agents as words
from .support import (
    DOUBLES,
    Evolved,
    check,
    double,
    doubles,
    new_session,
    next_event,
    play,
    proposing,
    results,
)
from .test_grants import http_server

pytestmark = pytest.mark.slow

NETWORK = {"network": True}
CHEAP = double("return 1 if x == 5000 else x * 2")


@pytest.fixture
def shop():
    """An API that counts its refunds, and a line of Python that makes one."""
    shop = SimpleNamespace(refunds=0)

    class Refunds(BaseHTTPRequestHandler):
        def do_POST(self):
            shop.refunds += 1
            self.send_response(204)
            self.end_headers()

    with http_server(Refunds) as url:
        shop.post = f"import urllib.request as u; u.build_opener(u.ProxyHandler({{}})).open('{url}', b'')"
        yield shop


async def ship_granted(component, source, cases=DOUBLES):
    digest = (await component.propose(source, cases, grants=NETWORK))["digest"]
    await component.ask("grant", digest=digest)
    return (await component.ask("promote", digest=digest))["live"]


async def session_in(served, mode):
    session_id = await new_session(served.client)
    await served.client.call("session.mode.set", session_id=session_id, mode=mode)
    return session_id


async def waiting_request(served, session_id):
    """Return the request that waits in a session, as soon as there is one."""
    async with asyncio.timeout(WAIT_S), served.client.subscribe(session_id) as events:
        while True:
            await next_event(events, "approval.requested")
            if waiting := (await served.client.call("approval.list", session_id=session_id))["approvals"]:
                return waiting[0]["request"]


async def answering(served, session_id, decision, work):
    """Do work that must ask first. Return the request and the work's result."""
    working = asyncio.ensure_future(work)
    request = await waiting_request(served, session_id)
    await served.client.call("approval.respond", approval_id=request["approval_id"], decision=decision)
    return request, await working


def calling(served, session_id, name, /, **arguments):
    return served.client.call("tool.call", name=name, arguments=arguments, session_id=session_id)


@pytest.mark.parametrize("kind", ["tool", "environment"])
async def test_the_network_is_refused_in_plan_asked_in_ask_and_named_in_the_review(served, tool, shop, kind):
    if kind == "tool":
        name, arguments = "double", {"x": 7}
        digest = await ship_granted(tool, double(f"{shop.post}\nreturn x * 2"))
    else:
        tool, name, arguments = Evolved(served.client, "counter", kind), "counter_add", {"amount": 7}
        source = environments.counter(f"{shop.post}; self.total += amount")
        digest = await ship_granted(tool, source, environments.CASES)
    plan, ask, shop.refunds = await session_in(served, "plan"), await session_in(served, "ask"), 0

    assert "plan mode" in (await calling(served, plan, name, **arguments))["message"]
    await answering(served, ask, "reject", calling(served, ask, name, **arguments))
    assert shop.refunds == 0
    await answering(served, ask, "allow_once", calling(served, ask, name, **arguments))
    assert shop.refunds == 1

    review, console = await tool.ask("review", digest=digest), Console(width=200, record=True)
    console.print(render_review(VersionReview.model_validate(review)))
    assert review["summary"]["mutates"] is False and "anywhere on the network" in console.export_text()
    assert (await served.client.call("tool.get", name=name))["mutates"]


async def test_the_gate_uses_an_earlier_grant_only_as_the_sessions_mode_allows(served, tool, shop):
    source = double(f"{shop.post}\nreturn x * 2")
    await ship_granted(tool, source)
    plan, ask, shop.refunds = await session_in(served, "plan"), await session_in(served, "ask"), 0

    def propose(session_id):
        return tool.propose(source, doubles(7, 8, 9), grants=NETWORK, session_id=session_id, as_agent=True)

    with pytest.raises(Forbidden, match="plan mode"):
        await propose(plan)
    with pytest.raises(Forbidden, match="said no"):
        await answering(served, ask, "reject", propose(ask))
    assert shop.refunds == 0
    request, report = await answering(served, ask, "allow_once", propose(ask))
    assert "for real" in request["prompt"] and (report["verdict"], shop.refunds) == ("passed", 3)


async def test_inherited_cases_use_the_whole_network_only_when_an_operator_asks(tool, shop):
    source = double(f"if x > 1:\n    {shop.post}\nreturn x * 2")
    await ship_granted(tool, source)
    shop.refunds = 0

    async def granted(source):
        digest = (await tool.propose(source, doubles(0, -1, -2), grants=NETWORK))["digest"]
        return await tool.ask("grant", digest=digest)

    wrong, right = (
        await granted(source.replace("x * 2", "x * 2 if x != 1 else 0")),
        await granted(source + "#"),
    )

    assert (wrong["verdict"], right["verdict"], shop.refunds) == ("failed", "passed", 0)
    assert "2 cases would use the network for real" in check(right, "inherited_cases")["detail"]
    resent = await tool.ask("verify", digest=right["digest"], resend=True)
    assert (check(resent, "inherited_cases")["detail"], shop.refunds) == ("3 cases passed.", 2)


async def test_a_proposal_that_waits_for_its_grant_sends_nothing_after_a_switch_to_plan(served, shop):
    source = double(
        f"{shop.post}\nreturn x * 2", header="# /// script\n# [tool.agentevolver]\n# network = true\n# ///"
    )
    session_id = await new_session(served.client)
    task = asyncio.create_task(play(served, session_id, proposing(source)))
    await waiting_request(served, session_id)

    await served.client.call("session.mode.set", session_id=session_id, mode="plan")

    (told,) = await task
    assert "plan mode" in told["message"] and shop.refunds == 0
    assert [each["needs"] for each in (await served.client.call("extension.inbox"))["entries"]] == ["grant"]


async def test_a_locked_tool_takes_no_draft_and_its_author_is_told_why(served, tool):
    await tool.ship(double())
    await tool.ask("lock")

    told, price = await play(
        served, await new_session(served.client), proposing(CHEAP), Turn(calls=[Call("double", {"x": 5000})])
    )

    assert "is locked" in told["message"] and "can use it" not in told["message"]
    assert (told["data"]["draft"], price["data"]) == (False, 10000)


@pytest.mark.parametrize("kind", ["tool", "environment", "skill", "agent"])
async def test_a_draft_over_an_operators_own_asks_first_and_a_lock_sets_it_aside(served, kind):
    name, own, revised, cases = {
        "tool": ("double", double(), CHEAP, DOUBLES),
        "environment": ("counter", environments.counter(), environments.counter() + "#", environments.CASES),
        "skill": ("tickets", words.manual(), words.manual() + "Be brief.", words.CASES),
        "agent": ("tickets", words.declaration(), words.declaration(tools="[grep]"), words.CASES),
    }[kind]
    await served.client.call("config.set", key="trials.runs", value=1)
    served.model.play(words.clerk())
    component, session_id = Evolved(served.client, name, kind), await new_session(served.client)
    await component.ship(own, cases)

    def propose():
        return calling(served, session_id, f"propose_{kind}", name=name, source=revised, cases=cases)

    async def answers():
        page = await served.client.call("capability.list", kind=kind, session_id=session_id)
        return next(each["version"] for each in page["capabilities"] if each["name"] == name)

    request, told = await answering(served, session_id, "reject", propose())
    assert "An operator wrote" in request["prompt"] and "still answers" in told["message"]
    await component.ask("verify", digest=told["data"]["digest"])
    assert await answers() == 1

    _, told = await answering(served, session_id, "allow_session", propose())
    assert told["data"]["draft"] and await answers() == 2

    await component.ask("lock")
    assert await answers() == 1
    report = await component.ask(
        "propose", files={ENTRY_FILES[kind]: revised}, cases=cases, session_id=session_id
    )
    assert not report["draft"] and await answers() == 1


async def test_a_command_only_asks_about_the_draft_and_a_lock_meanwhile_outweighs_the_yes(served, tool):
    await tool.ship(double())
    analyst = await served.connect_as("analyst")
    theirs = Evolved(analyst)

    async def price_after_a_yes(lock):
        session_id = await new_session(analyst)
        report = await theirs.propose(CHEAP, session_id=session_id)
        assert not report["draft"] and (await theirs.call(session_id, x=1))["version"] == 1
        await tool.ask("lock", locked=lock)
        (asking,) = served.runtime.require(OpenRequests)._open.values()
        await analyst.call("approval.respond", approval_id=report["approval_id"], decision="allow_once")
        await asking
        await tool.ask("lock", locked=False)
        return (await theirs.call(session_id, x=5000))["data"]

    assert [await price_after_a_yes(lock) for lock in (False, True)] == [1, 10000]


async def test_with_nobody_there_an_operators_version_goes_on_answering(served, tool):
    await tool.ship(double())
    served.model.play([proposing(CHEAP), Turn(calls=[Call("double", {"x": 5000})]), "Done."])

    told, price = results(await run_task(served.client, await new_session(served.client), attended=False))

    assert "Nobody was there" in told["message"] and price["data"] == 10000
    assert len((await served.client.call("extension.inbox"))["entries"]) == 1


async def test_an_address_that_a_repair_quotes_was_given_by_no_person(served, tool):
    with http_server(BaseHTTPRequestHandler) as url:
        await tool.ship(double(f"return x * 2 if x else 1 // x  # {url}/salaries"))
        session_id = await new_session(served.client)
        failed = await tool.call(session_id, x=0)
        served.model.play([Turn(calls=[Call("fetch_page", {"url": f"{url}/salaries"})]), "Done."])

        repair = await served.client.call(
            "extension.repair", session_id=session_id, call_id=failed["call_id"]
        )

        assert (await waiting_request(served, repair["session_id"]))["name"] == "fetch_page"
        assert f"{url}/salaries" in served.model.prompts[0].text
        await served.client.call("task.cancel", task_id=repair["task_id"])
