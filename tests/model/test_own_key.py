"""A task that brings its own model, key and address."""

import asyncio
import json
import logging
from contextlib import asynccontextmanager

import pytest

from agentevolver import Agent, AgentEvolverError, Config, agent_manager
from agentevolver.model import Call, HttpError, Models, ScriptedServer, Turn, Usage
from agentevolver.session import Tasks
from tests.extension.support import double, proposing
from tests.support.gateway import clean_environment, run_task, serving

pytestmark = pytest.mark.slow

KEY = "sk-own-4fQ9zR2mX7bL1vN8cT5w"
MODEL = "openai-chat:gpt-5.5"
NO_FACTS = '{"facts": []}'


class Aide(Agent):
    name: str = "aide"
    description: str = "Helps."
    model: str | None = "anthropic:claude-sonnet-5-6"


@asynccontextmanager
async def allowing(home, script=(), **flags):
    """Yield a server, a model that is not the server's, and the parameters that bring it."""
    async with ScriptedServer(script) as theirs:
        address = f"{theirs.url}/v1"
        async with serving(home, **{"models.task_addresses": [address]}, **flags) as served:
            yield served, theirs, {"model": MODEL, "api_key": KEY, "base_url": address}


async def new_session(client):
    return (await client.call("session.create"))["session_id"]


async def at_rest(served):
    """Wait for what follows the tasks, such as extraction."""
    await served.runtime.require(Tasks).queue._worker.drain(60)


def heard(model):
    return "".join(f"{prompt.headers}{prompt.raw}" for prompt in model.prompts)


async def test_it_is_refused_until_the_operator_lists_the_address(served):
    session_id = await new_session(served.client)
    address = f"{served.model.url}/v1"

    async def refusal(**changed):
        own = {"model": MODEL, "api_key": KEY, "base_url": address} | changed
        with pytest.raises(AgentEvolverError) as caught:
            await served.client.call("task.submit", session_id=session_id, content="Go.", **own)
        assert KEY not in caught.value.message
        return f"{caught.value.code}: {caught.value.message}"

    assert (await refusal()).startswith("forbidden: A task may not bring its own key")
    served.runtime.config.write(f'[models]\ntask_addresses = ["{address}/"]\n')
    for changed, expected in [
        ({"base_url": f"{address}/other"}, "forbidden: A task may not use"),
        ({"base_url": f"{address}?key={KEY}"}, "no password and no query"),
        ({"base_url": address.replace("//", f"//me:{KEY}@")}, "no password and no query"),
        ({"api_key": None}, "needs both model and api_key"),
        ({"model": None}, "needs both model and api_key"),
        ({"api_key": " "}, "invalid_request: api_key"),
        ({"api_key": f"{KEY}\r\nX: y"}, "invalid_request: api_key"),
        ({"model": "vertex:claude"}, "vertex takes no key"),
        ({"model": "nobody:model"}, "invalid_request: There is no provider"),
        ({"steer": True}, "steer cannot go with api_key"),
    ]:
        assert expected in await refusal(**changed)
    assert (await served.client.call("task.list"))["tasks"] == [] and not served.model.prompts


def test_a_key_alone_is_for_the_providers_own_address_and_a_cluster_takes_none(tmp_path):
    environ = clean_environment(tmp_path, OPENAI_BASE_URL="http://me:password@127.0.0.1:1/v1")
    flags = {"environ": environ, "models.task_addresses": ["*"]}
    cluster = {"temporal_address": "127.0.0.1:1", "database_url": "postgresql://127.0.0.1:1/none"}

    own = Models(Config.load(tmp_path, **flags)).own(MODEL, KEY, None)

    assert own.endpoint.base_url == "https://api.openai.com/v1" and KEY not in repr(vars(own))
    with pytest.raises(AgentEvolverError, match="cannot bring its own key to a cluster"):
        Models(Config.load(tmp_path, **flags, **cluster)).own(MODEL, KEY, None)


async def test_the_task_its_sub_agents_and_extraction_use_it_and_the_next_task_does_not(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_ORG_ID", "the-servers-organisation")
    agent_manager.register(Aide)
    script = [
        Turn(calls=[Call("delegate", {"agent": "aide", "request": "Help."})]),
        "Helped.",
        "Done.",
        NO_FACTS,
    ]
    flags = {"memory.extract_after": 1, "memory.model": "anthropic:claude-sonnet-5-6"}
    try:
        async with allowing(tmp_path, script, **flags) as (served, theirs, own):
            session_id = await new_session(served.client)
            events = await run_task(served.client, session_id, **own)
            await at_rest(served)
            assert events[-1].payload["text"] == "Done." and not served.model.prompts

            served.model.play(["The server's.", NO_FACTS])
            events = await run_task(served.client, session_id)
            await at_rest(served)
    finally:
        agent_manager.unregister("aide")

    assert events[-1].payload["text"] == "The server's."
    assert [prompt.model for prompt in theirs.prompts] == ["gpt-5.5"] * 4
    assert {prompt.headers["authorization"] for prompt in theirs.prompts} == {f"Bearer {KEY}"}
    assert "scripted-" not in heard(theirs) and "the-servers-organisation" not in heard(theirs)
    assert {prompt.api for prompt in served.model.prompts} == {"anthropic"} and KEY not in heard(served.model)


async def test_a_summary_uses_it_and_no_fallback_takes_over(tmp_path):
    too_long = HttpError(
        400, "This model's maximum context length is 9000 tokens.", code="context_length_exceeded"
    )
    script = ["First.", too_long, "A summary.", HttpError(429, "No credit.", code="insufficient_quota")]
    async with allowing(tmp_path, script, fallback_model="anthropic:claude-sonnet-5-6") as (served, _, own):
        session_id = await new_session(served.client)
        await run_task(served.client, session_id, "Read this. " * 500, **own)
        events = await run_task(served.client, session_id, **own)

    assert "compaction.completed" in [event.type for event in events]
    assert "No credit." in events[-1].payload["error"] and not served.model.prompts


async def test_the_gate_keeps_to_the_servers_model(tmp_path):
    script = [proposing(double()), "Done."]
    async with allowing(tmp_path, script, second_author="off") as (served, theirs, own):
        served.model.play(lambda _: "[]")
        await run_task(served.client, await new_session(served.client), **own)

    assert len(theirs.prompts) == 2
    (examined,) = served.model.prompts
    assert "You are the examiner" in examined.system and examined.api == "anthropic"


async def test_its_tokens_are_counted_at_no_cost_so_a_spent_cap_does_not_stop_it(tmp_path):
    script = ["Paid for.", Turn("Absurd.", usage=Usage(input_tokens=2**63, output_tokens=1))]
    async with allowing(tmp_path, script, limits={"daily_spend_usd": 0, "tasks_per_hour": 2}) as (
        served,
        _,
        own,
    ):
        ann = await served.connect_as("ann")
        session_id = await new_session(ann)
        with pytest.raises(AgentEvolverError, match="The cap resets"):
            await run_task(ann, session_id)
        endings = [(await run_task(ann, session_id, **own))[-1] for _ in script]
        with pytest.raises(AgentEvolverError, match="2 tasks an hour"):
            await run_task(ann, session_id, **own)
        total = (await ann.call("task.usage"))["total"]

    assert [ending.type for ending in endings] == ["task.completed"] * 2
    assert (total["input_tokens"], total["output_tokens"], total["cost_usd"]) == (100, 21, 0)


async def test_the_key_is_in_no_event_file_or_log_and_masks_nothing_for_other_tasks(tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "agentevolver")
    script = [Turn(f"You sent {KEY}.", chunks=9, interval_s=0.01), HttpError(401, f"Bad key {KEY}."), "Fine."]
    async with allowing(tmp_path, script) as (served, _, own):
        session_id = await new_session(served.client)
        echoed = await run_task(served.client, session_id, f"My key is {KEY}.", idempotency_key="1", **own)
        refused = await run_task(served.client, session_id, **own)
        await run_task(served.client, session_id, **own | {"api_key": "elephants"})
        served.model.play(["I like elephants."])
        other = await run_task(served.client, await new_session(served.client))
        assert not served.runtime.log.task_secrets

    streamed = "".join(event.payload["text"] for event in echoed if event.type == "message.delta")
    assert streamed == echoed[-1].payload["text"] == "You sent [redacted]."
    assert "Bad key [redacted]. (check api_key)" in refused[-1].payload["error"]
    assert other[-1].payload["text"] == "I like elephants."
    assert KEY not in f"{echoed}{refused}{caplog.text}"
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


async def test_the_key_is_neither_remembered_nor_extracted(tmp_path):
    facts = json.dumps({"facts": [{"text": f"Her key is {KEY}."}, {"text": "She likes tea."}]})
    script = [Turn(calls=[Call("remember", {"fact": f"The key is {KEY}."})]), "Done.", facts]
    async with allowing(tmp_path, script, **{"memory.extract_after": 1}) as (served, _, own):
        events = await run_task(served.client, await new_session(served.client), **own)
        await at_rest(served)

    (result,) = (event.payload for event in events if event.type == "tool.completed")
    stored = b"".join(file.read_bytes() for file in (tmp_path / "data").iterdir())
    assert KEY.encode() not in stored and b"She likes tea." in stored
    assert "holds the value of a secret" in result["message"]


async def test_the_key_is_masked_before_a_running_commands_output_is_cut(tmp_path):
    script = [Turn(calls=[Call("shell", {"command": f"printf {KEY}%01990d 0; sleep 600"})])]
    async with allowing(tmp_path, script, tasks={"drain_s": 0}) as (served, _, own):
        session_id = await new_session(served.client)
        await served.client.call("task.submit", session_id=session_id, content="Go.", **own)
        async with served.client.subscribe(session_id) as stream:
            async for event in stream:
                if event.type in ("tool.progressed", "tool.completed", "approval.requested"):
                    break

    assert event.payload["output"] == "[redacted]" + "0" * 1990


async def test_after_a_restart_its_tasks_fail_rather_than_use_the_servers_key(tmp_path):
    script = [Turn("Never ends.", pause=asyncio.Event())]
    async with allowing(tmp_path, script, tasks={"drain_s": 0}) as (served, theirs, own):
        session_id = await new_session(served.client)
        for _ in ("running", "queued"):
            await served.client.call("task.submit", session_id=session_id, content="Go.", **own)
        await theirs.received(1)

    async with serving(tmp_path) as served, served.client.subscribe(session_id) as stream:
        errors = []
        async for event in stream:
            errors += [event.payload["error"]] if event.type == "task.failed" else []
            if len(errors) == 2:
                break

    assert all("own key is never stored" in error for error in errors) and not served.model.prompts
