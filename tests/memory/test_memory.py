import asyncio
import json
from datetime import timedelta

import pytest

from agentevolver.capability import Conflict, NotFound, TooLarge
from agentevolver.memory.page import today
from agentevolver.model.scripted import Call, HttpError, Turn
from agentevolver.session import TaskWorker
from agentevolver.terminal.types import SOURCE
from tests.support.gateway import ServerProcess, run_cli, run_task, serving


async def new_session(client, **params):
    return (await client.call("session.create", **params))["session_id"]


async def remember(client, fact, **arguments):
    return await client.call("tool.call", name="remember", arguments={"fact": fact, **arguments})


async def content(client, **scope):
    return (await client.call("memory.get", **scope))["content"]


async def next_prompt(served, client=None, *, agent=None, **session):
    client = client or served.client
    served.model.play(["Done."])
    await run_task(client, await new_session(client, **session), agent=agent)
    return served.model.prompts[-1].system


async def member_of(served, tenant, name):
    return await served.connect((await served.client.call("token.create", name=name, tenant=tenant))["token"])


async def test_what_an_agent_remembers_is_in_its_next_prompt_after_a_restart(tmp_path):
    async with serving(tmp_path) as served:
        served.model.play([Turn(calls=[Call("remember", {"fact": "Prefers\n# metric units"})]), "Noted."])
        await run_task(served.client, await new_session(served.client))
        assert "you remember" not in served.model.prompts[0].system

    async with serving(tmp_path) as served:
        assert "\n- Prefers # metric units" in await next_prompt(served)


async def test_nothing_leaks_between_users_tenants_agents_or_sources(served):
    analyst, reviewer = (
        await member_of(served, "north", "analyst"),
        await member_of(served, "north", "reviewer"),
    )
    await remember(analyst, "MINE")
    await analyst.call("memory.set", content="OTHER AGENT", agent="coder")
    await analyst.call("memory.set", content="IN CHAT", source="telegram")
    await served.client.call("memory.set", content="OTHER TENANT", user="analyst", tenant="south")

    async def seen(client, **params):
        prompt = await next_prompt(served, client, **params)
        return [text for text in ("MINE", "OTHER AGENT", "IN CHAT", "OTHER TENANT") if text in prompt]

    assert await seen(analyst) == ["MINE"]
    assert await seen(analyst, source="telegram") == ["IN CHAT"]
    assert await seen(reviewer) == await seen(served.client) == []
    assert (await reviewer.call("memory.list"))["scopes"] == []
    for method in ("get", "list", "history", "undo", "clear"):
        for client, other in ((reviewer, {"user": "analyst"}), (analyst, {"tenant": "south"})):
            with pytest.raises(NotFound):
                await client.call(f"memory.{method}", **other)


async def test_an_agent_with_no_memories_is_shown_none(served):
    await served.client.call("memory.set", content="A NOTE", agent="toolsmith")

    assert "A NOTE" not in await next_prompt(served, agent="toolsmith")


@pytest.mark.usefixtures("either_database")
async def test_memories_are_listed_and_cleared_by_scope_with_their_history(served):
    client = served.client
    for tenant, user in (("north", "analyst"), ("north", "reviewer"), ("south", "analyst"), ("", "operator")):
        await client.call("memory.set", content="x", tenant=tenant, user=user)

    assert len((await client.call("memory.list", user="analyst"))["scopes"]) == 2
    assert (await client.call("memory.clear"))["cleared"] == 1
    assert (await client.call("memory.clear", tenant="north"))["cleared"] == 2
    left = {"tenant": "south", "user": "analyst", "agent": "default", "source": "", "project": ""}
    assert (await client.call("memory.list"))["scopes"] == [left]
    assert (await client.call("memory.history", tenant="north", user="analyst"))["revisions"] == []


async def test_each_undo_goes_one_change_further_back_and_loses_nothing(served):
    client = served.client
    await remember(client, "Lives in Oslo")
    await client.call("memory.set", content="# Me\n\n- Lives in Oslo\n- Has a cat", expected_revision=1)
    await remember(client, "Lives in Lima", replaces="oslo")
    with pytest.raises(Conflict, match="changed since"):
        await client.call("memory.set", content="stale", expected_revision=2)

    undone = [(await client.call("memory.undo"))["content"] for _ in range(3)]

    assert undone == ["# Me\n\n- Lives in Oslo\n- Has a cat", "- Lives in Oslo", ""]
    with pytest.raises(Conflict, match="nothing to undo"):
        await client.call("memory.undo")
    assert await content(client, revision=3) == "# Me\n\n- Lives in Lima\n- Has a cat"
    history = (await client.call("memory.history"))["revisions"]
    assert [each["action"] for each in history] == [*["undone"] * 3, "remembered", "edited", "remembered"]


async def test_a_fact_is_forgotten_only_by_a_quotation_that_names_one_line(served):
    for fact in ("Likes green tea", "Likes black tea", "likes green tea."):
        await remember(served.client, fact)

    assert not (await remember(served.client, "", replaces="tea"))["success"]
    assert not (await remember(served.client, "", replaces="lack"))["success"]
    assert (await remember(served.client, "", replaces="- Likes black tea"))["message"] == "Forgotten."
    assert await content(served.client) == "- Likes green tea"


async def test_an_expired_fact_leaves_the_prompt_and_then_the_page(tmp_path):
    async with serving(tmp_path, memory={"expire_days": 30}) as served:
        await served.client.call("memory.set", content="- On leave (until 2020-01-31)\n- Here to stay")
        assert "On leave" not in await next_prompt(served)

        await remember(served.client, "Usual")
        await remember(served.client, "Brief", days=2)
        await remember(served.client, "Here to stay")

        ends = [today() + timedelta(days) for days in (30, 2)]
        assert (
            await content(served.client)
            == f"- Here to stay\n- Usual (until {ends[0]})\n- Brief (until {ends[1]})"
        )


async def test_a_full_page_refuses_more_and_keeps_what_it_has(served):
    await served.client.call("memory.set", content="x" * 16_000)

    assert "holds 16,000 characters" in (await remember(served.client, "One more"))["message"]
    with pytest.raises(TooLarge):
        await served.client.call("memory.set", content="x" * 16_001)
    assert await content(served.client) == "x" * 16_000


async def test_a_secret_is_never_stored(served):
    refused = await remember(served.client, f"The token is {served.token}")
    await remember(served.client, "The token is in the vault\0")

    rows = await served.runtime.store.all("SELECT content FROM memory_revisions")
    assert "holds the value of a secret" in refused["message"]
    assert [row["content"] for row in rows] == ["- The token is in the vault\ufffd"]


class Extractor:
    """A model that answers tasks at once, and requests for facts from a queue."""

    def __init__(self, served):
        self.served = served
        self.asked = asyncio.Queue()
        self.answers = asyncio.Queue()
        served.model.play(self.reply)

    async def reply(self, prompt):
        if "<conversation>" in prompt.messages[0].text:
            self.asked.put_nowait(prompt.messages[0].text)
            return await self.answers.get()
        return Turn(calls=[Call("think", {"thought": "TOOL TRAFFIC"})]) if prompt.step == 0 else "An answer."

    async def idle(self):
        while running := self.served.runtime.require(TaskWorker).follow_ups.running:
            await asyncio.wait(running)


async def test_facts_are_extracted_after_twenty_messages_without_delaying_a_task(served):
    client, model = served.client, Extractor(served)
    session_id = await new_session(client)
    await remember(client, "Lives in Oslo")
    for number in range(9):
        await run_task(client, session_id, f"Request {number}")
    await model.idle()
    assert model.asked.empty()

    await run_task(client, session_id, "I moved to Lima")
    request = await model.asked.get()
    assert (await run_task(client, session_id))[-1].type == "task.completed"
    moved, vim = {"text": "Lives in Lima", "replaces": "Lives in Oslo"}, {"text": "Vim", "replaces": "No"}
    facts = {"facts": [moved, "Has no cat", vim]}
    model.answers.put_nowait(f"Here they are, as {{text, replaces}}:\n```json\n{json.dumps(facts)}\n```")
    await model.idle()

    assert all(text in request for text in ("- Lives in Oslo", "User: Request 0", "User: I moved to Lima"))
    assert "TOOL TRAFFIC" not in request
    assert await content(client) == "- Lives in Lima\n- Has no cat\n- Vim"
    assert (await client.call("memory.undo"))["content"] == "- Lives in Oslo"
    await run_task(client, session_id)
    await model.idle()
    assert model.asked.empty()


async def test_an_outage_postpones_extraction_and_nonsense_is_not_kept(tmp_path):
    async with serving(tmp_path, memory={"extract_after": 2}) as served:
        client, model = served.client, Extractor(served)
        session_id = await new_session(client)
        for answer in (HttpError(500), "No idea {", "Still none."):
            model.answers.put_nowait(answer)
        for text in ("First", "Second"):
            assert (await run_task(client, session_id, text))[-1].type == "task.completed"
            await model.idle()

        assert ["User: First" in model.asked.get_nowait() for _ in range(2)] == [True, True]
        assert await content(client) == ""
        last = (await served.runtime.log.read(session_id))[-1]
        assert (last.type, last.payload["facts"]) == ("memory.extracted", 0)
        assert "did not answer with a list" in last.payload["problem"]


async def test_one_agent_does_not_learn_what_was_said_to_another(tmp_path):
    async with serving(tmp_path, memory={"extract_after": 2}) as served:
        model, session_id = Extractor(served), await new_session(served.client)
        model.answers.put_nowait('{"facts": []}')

        await run_task(served.client, session_id, "For the toolsmith", agent="toolsmith")
        await run_task(served.client, session_id, "For the default agent", agent="default")

        request = await model.asked.get()
        assert "For the default agent" in request
        assert "toolsmith" not in request


@pytest.mark.slow
async def test_a_page_is_edited_read_undone_and_cleared_from_the_command_line(tmp_path):
    home = tmp_path / "home"

    async def memory(*arguments, stdin=b""):
        status, output, errors = await run_cli(home, "memory", *arguments, stdin=stdin)
        assert status == 0, errors
        return output

    async with ServerProcess(home) as server:
        client = await server.connect()
        await client.call("memory.set", content="- First", source=SOURCE)
        await memory("set", "-", stdin="- Café\r\n".encode("utf-16"))
        assert await memory("show") == "- Café\n"
        assert await memory("undo") == "- First\n"
        assert (await memory("list")).split()[-5:] == ["-", "operator", "default", "-", "-"]
        await client.call("memory.set", content="- Uses tabs", project=str(tmp_path))
        assert await memory("show", "--project", f"{home}/..") == "- Uses tabs\n"
        status, _, errors = await run_cli(home, "memory", "set", "-", "--project", tmp_path / "mistyped")
        assert status == 1 and "not an existing folder" in errors
        assert (await client.call("memory.clear", project=str(tmp_path)))["cleared"] == 1
        assert await memory("clear", "--yes") == "Cleared 1 memory.\n"
