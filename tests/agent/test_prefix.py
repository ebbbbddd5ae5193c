"""Within a session, each request begins with the one before it."""

import asyncio
import random
from itertools import pairwise

import pytest

from agentevolver import Agent
from agentevolver.model import Call, HttpError, Message, ModelError, Models, Request, Turn
from agentevolver.sandbox import Sandbox
from tests.extension.support import Evolved, double, proposing
from tests.support.requests import check_request

from .session import open_session, payloads

ADDING_TOOLS = ["anthropic:claude-sonnet-5-6", "openai:gpt-6.2-sol"]
MODELS = [*ADDING_TOOLS, "openai-chat:m"]
THOUGHT = "Let me see."


def calling(name, /, **arguments):
    return Turn(calls=[Call(name, arguments)], thinking=THOUGHT)


def thinks(prompt):
    return THOUGHT in prompt.raw.decode()


def assert_each_extends_the_last(prompts):
    for before, after in pairwise(prompts):
        check_request(after.api, after.body)
        assert (after.system, after.body["tools"]) == (before.system, before.body["tools"]), "a new prefix"
        *settled, last = before.entries
        assert after.entries[: len(settled)] == settled
        now = after.entries[len(settled)]
        # Chat Completions joins a user's message to one that has had no reply yet.
        joined = after.api == "chat" and last["role"] == "user" and now["content"].startswith(last["content"])
        assert now == last or joined


class Life:
    """Things that happen to one session, each of which ends with a task."""

    def __init__(self, session, model, rng):
        self.session, self.model, self.rng = session, model, rng
        self.prompts, self.events, self.versions = [], [], 0

    async def task(self, *turns):
        self.events += await self.session.run([*turns, Turn("Done.", thinking=THOUGHT)], model=self.model)

    def source(self):
        self.versions += 1
        return double().replace("by two.", f"by two, take {self.versions}.")

    async def propose(self):
        name = f"double_{self.versions}"
        turn = proposing(self.source().replace("double", name), name=name)
        await self.task(turn, calling("call_tool", name=name, arguments={"x": 2}), calling(name, x=3))

    async def promote(self):
        await Evolved(self.session.client).ship(self.source())
        await self.task(calling("double", x=1))

    async def roll_back(self):
        await self.promote()
        await Evolved(self.session.client).ask("rollback")
        await self.task()

    async def edit_memory(self):
        await self.session.client.call("memory.set", content=f"- Likes {self.rng.random()}")
        await self.task(calling("remember", fact=f"Owns {self.rng.random()}"))
        await self.task()

    async def change_mode(self):
        for mode in ("plan", "auto"):
            await self.session.client.call("session.mode.set", session_id=self.session.session_id, mode=mode)
            await self.task(calling("list_dir", path="."))

    async def load(self):
        await self.task(
            calling("load_tools", names=["think"]), HttpError(529), calling("think", thought="Hm")
        )

    async def held(self):
        pause, count = asyncio.Event(), len(self.session.model.prompts)
        self.session.model.play([calling("list_dir", path="."), Turn("So", pause=pause), "Done."])
        await self.session.submit(model=self.model)
        await self.session.model.received(count + 2)
        return pause

    async def steer(self):
        pause = await self.held()
        await self.session.submit("Be brief.", steer=True)
        pause.set()
        self.events += await self.session.ending()

    async def restart(self):
        await self.held()
        await self.session.client.call("memory.set", content=f"- Left at {self.rng.random()}")
        self.prompts += self.session.model.prompts
        await self.session.restart([Turn("Back.", thinking=THOUGHT)])
        self.events += await self.session.ending()

    async def fork(self):
        forked = await self.session.client.call("session.fork", session_id=self.session.session_id)
        self.session.session_id = forked["session_id"]
        await self.task()


HAPPENINGS = [
    *(Life.propose, Life.promote, Life.roll_back, Life.edit_memory, Life.change_mode),
    *(Life.load, Life.steer, Life.restart, Life.fork),
]


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "model"), [*enumerate(MODELS)])
async def test_whatever_happens_each_request_extends_the_last_and_no_thinking_is_refused(
    tmp_path, seed, model
):
    rng = random.Random(seed)
    async with open_session(tmp_path / "home", examiner="off", memory={"extract_after": 0}) as session:
        if session.runtime.require(Sandbox).level == "process":
            pytest.skip("No confining sandbox works here.")
        life = Life(session, model, rng)
        await life.task()
        for happening in rng.sample([*HAPPENINGS, *rng.choices(HAPPENINGS, k=2)], len(HAPPENINGS) + 2):
            await happening(life)
            assert life.events[-1].type == "task.completed", life.events[-1].payload

        assert_each_extends_the_last([*life.prompts, *session.model.prompts])
        assert "replay" not in [each["kind"] for each in payloads(life.events, "message.discarded")]
        assert all(each["success"] for each in payloads(life.events, "tool.completed"))
        assert thinks(session.model.prompts[-1]) and len(session.model.prompts[-1].updates) > 5


async def test_the_scripted_server_refuses_thinking_after_anything_before_it_has_changed(session):
    model = await session.runtime.require(Models).get("anthropic:m")
    session.model.play(lambda _: Turn("Yes.", thinking=THOUGHT))
    asked = Message.user("Well?")
    reply = (await model.reply(Request("A", [asked]), lambda *_: None)).message

    await model.reply(Request("A", [asked, reply, asked]), lambda *_: None)
    for changed in (Request("B", [asked, reply, asked]), Request("A", [Message.user("So?"), reply, asked])):
        with pytest.raises(ModelError) as refused:
            await model.reply(changed, lambda *_: None)
        assert refused.value.kind == "replay"


async def test_a_briefing_that_changes_is_appended_once_and_only_its_news(session):
    for content in ("- Likes tea", "- Likes tea\n- Owns a boat", "- Likes tea\n- Owns a boat", "- Rows", ""):
        await session.client.call("memory.set", content=content)
        await session.run([Turn("Done.", thinking=THOUGHT)])

    assert_each_extends_the_last(session.model.prompts)
    added, replaced, withdrawn = session.model.prompts[-1].updates
    assert added.endswith(":\n- Owns a boat") and "tea" not in added
    assert replaced.startswith("In place of") and replaced.endswith("- Rows")
    assert withdrawn.startswith("Disregard") and "What you remember" in withdrawn


async def test_plan_mode_reaches_the_model_in_the_middle_of_a_task(session):
    async def script(prompt):
        await session.client.call("session.mode.set", session_id=session.session_id, mode="plan")
        return "Done." if prompt.step else calling("list_dir", path=".")

    await session.run(script)

    (update,) = session.model.prompts[-1].updates
    assert "plan mode" in update.lower() and "The tool submit_plan is now available" in update


async def test_events_approvals_and_rights_see_the_tool_behind_call_tool(session):
    session.declare("scribe", "tools: [write_file]")
    await session.client.call("session.mode.set", session_id=session.session_id, mode="ask")
    written = {"path": "a.txt", "content": "A"}
    session.model.play(
        [
            calling("call_tool", name="write_file", arguments=written),
            calling("call_tool", name="list_dir", arguments='{"path": "."}'),
            calling("call_tool", name="write_file", path="b.txt"),
            "Done.",
        ]
    )
    await session.submit(agent="scribe")
    asked = (await session.until("approval.requested"))[-1].payload
    await session.client.call("approval.respond", approval_id=asked["approval_id"], decision="allow_once")

    events = await session.ending()

    assert asked["arguments"] == written and "call_tool" not in str(asked)
    wrote, forbidden, misused = payloads(events, "tool.completed")
    assert wrote["name"] == "write_file" and (session.workspace / "a.txt").read_text() == "A"
    assert "may not use the tool 'list_dir'" in forbidden["message"]
    assert "takes only a tool's `name`" in misused["message"]
    assert session.model.prompts[-1].messages[1].calls[0].name == "call_tool"


@pytest.mark.parametrize("change", [{"agent": "coder"}, {"model": "anthropic:other"}])
async def test_another_agent_or_model_starts_afresh_without_the_thinking_or_the_updates(session, change):
    await session.run([calling("load_tools", names=["think"]), "Done."], model="anthropic:m")
    await session.run([Turn("Done.", thinking=THOUGHT)], **change)
    events = await session.run(["Done."], model="anthropic:m")

    assert not payloads(events, "message.discarded")
    for prompt in session.model.prompts[2:]:
        assert "think" in prompt.tools and not prompt.updates and not thinks(prompt)


async def test_a_summary_starts_afresh_and_keeps_no_thinking_that_would_be_refused(session):
    await session.run([Turn("Long. " * 2000)])
    await session.client.call("memory.set", content="- Likes tea")
    full = HttpError(400, "prompt is too long")

    events = await session.run([calling("list_dir", path="."), full, "A summary.", "Done."])

    assert [each["kind"] for each in payloads(events, "message.discarded")] == ["overflow"]
    last = session.model.prompts[-1]
    assert "Likes tea" in last.system and last.results and not last.updates and not thinks(last)


async def test_a_secret_in_the_prompt_or_in_thinking_is_masked_once_and_refuses_nothing(session):
    secret = session.model.environment["ANTHROPIC_API_KEY"]
    (session.home / "agents").mkdir(exist_ok=True)
    (session.home / "agents" / "keeper.yaml").write_text(f"description: Keeps.\nprompt: Guard {secret}.")

    events = await session.run([Turn("Done.", thinking=f"It is {secret}.")], agent="keeper")
    events += await session.run(["Done."], agent="keeper")

    assert [each.type for each in events if each.type.startswith("prompt.")] == ["prompt.fixed"]
    assert secret not in str([each.payload for each in events]) and not payloads(events, "message.discarded")
    assert "It is" not in str(session.model.prompts[-1].entries)


async def test_a_prompt_too_large_for_one_frame_is_sent_whole(session, register):
    class Wordy(Agent):
        name: str = "wordy"
        description: str = "Talks."
        prompt: str = "word " * 40_000

    register(agents=[Wordy])

    for _ in range(2):
        await session.run(["Done."], agent="wordy")

    assert [prompt.system.count("word") >= 40_000 for prompt in session.model.prompts] == [True, True]


async def test_a_small_agent_that_has_all_its_tools_gets_no_call_tool_and_starts_afresh_for_one_more(session):
    for mode in ("auto", "plan"):
        await session.client.call("session.mode.set", session_id=session.session_id, mode=mode)
        events = await session.run([Turn("Done.", thinking=THOUGHT)], agent="toolsmith")

    before, after = session.model.prompts
    assert [*before.tools] == ["propose_tool"] and "submit_plan" in after.tools
    assert not payloads(events, "message.discarded")


def added_tools(prompt):
    added = [entry for entry in prompt.entries if entry.get("role") in ("system", "developer")]
    tools = [tool for entry in added for tool in entry.get("tools") or entry["content"]]
    return [tool["tool"]["definition"]["name"] if "tool" in tool else tool["name"] for tool in tools]


@pytest.mark.parametrize("model", ADDING_TOOLS)
async def test_a_new_tool_is_added_in_the_apis_own_way_where_that_can_stand(session, model):
    await session.run([calling("load_tools", names=["think"]), HttpError(401)], model=model)
    await session.run([calling("load_tools", names=["fetch_page", "think"]), "Done."], model=model)

    first, refused, _, last = session.model.prompts
    for prompt in session.model.prompts:
        check_request(prompt.api, prompt.body)
    assert added_tools(refused) == ["think"] and last.body["tools"] == first.body["tools"]
    # On Messages an addition must stand just before a reply, and the first one got none.
    assert added_tools(last) == (["fetch_page"] if last.api == "anthropic" else ["think", "fetch_page"])
    assert ("inline-tools" in first.headers.get("anthropic-beta", "")) == (first.api == "anthropic")


@pytest.mark.parametrize("model", ADDING_TOOLS)
async def test_a_server_that_refuses_an_added_tool_is_told_in_words_and_keeps_its_prefix(session, model):
    turns = iter([calling("load_tools", names=["think"]), calling("think", thought="Hm"), "Done."])

    events = await session.run(
        lambda prompt: HttpError(400, "Unknown input.") if added_tools(prompt) else next(turns), model=model
    )

    first, _, *later = session.model.prompts
    assert events[-1].type == "task.completed" and len(later) == 2
    assert_each_extends_the_last([first, *later])
