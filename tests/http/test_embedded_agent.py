"""One agent that answers all the users of an application."""

import asyncio
import os
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from pydantic import BaseModel

from agentevolver import Agent, AgentEvolverError, Context, EmbeddedAgent, TaskError, function_tool, run_agent
from agentevolver.model import Call, HttpError, ScriptedServer, Turn
from agentevolver.store import DATABASE_FILE
from tests.support.docs import code_blocks
from tests.support.gateway import clean_environment, serving

from .applications import served_app

pytestmark = pytest.mark.slow

KEY = "sk-own-4fQ9zR2mX7bL1vN8cT5w"


@function_tool(mutates=False)
def who(ctx: Context) -> str:
    """Say who is asking."""
    return f"{ctx.user.name} {ctx.user.tenant} {ctx.user.role}"


class Clerk(Agent):
    name: str = "clerk"
    tools: list = [who]  # noqa: RUF012


@pytest.fixture
async def model(tmp_path, monkeypatch):
    """A scripted model that this process's environment points to."""
    async with ScriptedServer() as model:
        wanted = clean_environment(tmp_path, HOME=str(tmp_path), **model.environment)
        for name in os.environ.keys() - wanted.keys():
            monkeypatch.delenv(name)
        for name, value in wanted.items():
            monkeypatch.setenv(name, value)
        yield model


def recalling(prompt):
    """Answers with every word of the conversation that begins with #."""
    asked = (str(message["content"]) for message in prompt.body["messages"] if message["role"] == "user")
    return " ".join(word[1:] for text in asked for word in text.replace("'", " ").split() if word[0] == "#")


async def pieces(stream):
    return [piece async for piece in stream]


async def test_many_ask_at_once_and_each_carries_on_only_their_own_conversation(model, tmp_path):
    people = [("", "ann"), ("", "bob"), ("acme", "ann"), ("a:b", "c"), ("a", "b:c"), ("", "../operator")]
    everyone = asyncio.Barrier(len(people))

    async def together(prompt):
        await everyone.wait()
        return recalling(prompt)

    model.play(together)
    clerk = EmbeddedAgent(Clerk, home=tmp_path)

    async def round_of(word):
        asking = (
            clerk.ask(f"#{word}{number}", user=user, tenant=tenant, conversation="plans")
            for number, (tenant, user) in enumerate(people)
        )
        return await asyncio.gather(*asking)

    async with clerk:
        await round_of("a")
    async with clerk:
        answers = await round_of("b")
        model.play(recalling)
        unnamed = [(await clerk.ask(text, user="ann")).text for text in ("#x", "#y")]
        racing = await asyncio.gather(
            *(clerk.ask(text, user="ann", conversation="new") for text in ("#p", "#q"))
        )

    assert [answer.text for answer in answers] == [f"a{number} b{number}" for number in range(len(people))]
    assert len({answer.workspace for answer in answers}) == len(people) and unnamed == ["x", "y"]
    assert sorted(len(answer.text.split()) for answer in racing) == [1, 2]

    async with serving(tmp_path) as served:
        await served.client.call("session.delete", session_id=answers[0].workspace.name)
    async with clerk:
        assert (await clerk.ask("#anew", user="ann", conversation="plans")).text == "anew"


async def test_it_streams_its_own_text_and_refuses_a_missing_identity(model, tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTEVOLVER_AGENTS__BACKOFF_S", "0")
    go_on, long = asyncio.Event(), "\x01中" * 20_000
    looking = Turn("Let me look.", [Call("who")], thinking="Private.")
    model.play(
        [
            looking,
            Turn("Broken", chunks=1, pause=go_on, fault="error_event"),
            "You are Ann.",
            long,
            HttpError(400, "No."),
        ]
    )
    clerk = EmbeddedAgent(Clerk, home=tmp_path)
    with pytest.raises(RuntimeError, match="Open the EmbeddedAgent first"):
        await clerk.ask("Hello.", user="ann")

    async with clerk:
        text = ""
        async for piece in clerk.stream("Who am I?", user="ann", tenant="acme"):
            if "Broken" in (text := text + piece):
                go_on.set()
        assert "".join(await pieces(clerk.stream("Go on.", user="ann"))) == long
        with pytest.raises(TaskError, match=r"No\."):
            await pieces(clerk.stream("Again.", user="ann"))
        for wrong in (
            {"user": None},
            {"user": ""},
            {"tenant": None},
            {"conversation": "a\0"},
            {"conversation": "a" * 201},
        ):
            with pytest.raises(AgentEvolverError, match=f"{next(iter(wrong))}: give a string"):
                await clerk.ask("Hello.", **{"user": "ann"} | wrong)

    assert text == "Let me look.\n\nBroken\n\nYou are Ann."
    assert model.prompts[1].results[0].content == "app:acme:ann acme user"


async def test_a_typed_answer_is_streamed_only_once_it_fits(model, tmp_path):
    class Score(BaseModel):
        score: int

    class Judge(Clerk):
        output_schema: type[BaseModel] = Score

    model.play(["Three.", '{"score": 3}', '{"score": 4}'])
    async with EmbeddedAgent(Judge, home=tmp_path) as judge:
        assert await pieces(judge.stream("Rate.", user="ann", conversation="1")) == ['{"score": 3}']
        assert (await judge.ask("Again.", user="ann", conversation="1")).output == Score(score=4)


async def test_closing_it_or_giving_up_at_any_moment_leaves_no_task_behind(model, tmp_path):
    model.play(lambda _: Turn("Never ends.", pause=asyncio.Event()))
    async with EmbeddedAgent(Clerk, home=tmp_path) as clerk:
        for wait_s in (0, 0.001, 0.003, 0.01, 0.03):
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(clerk.ask("Go.", user="ann"), wait_s)
        abandoned = clerk.stream("Go.", user="ann")
        await anext(abandoned)
    await abandoned.aclose()

    async with serving(tmp_path) as served:
        assert {task["status"] for task in (await served.client.call("task.list"))["tasks"]} == {"cancelled"}


async def test_a_task_that_a_crash_left_is_resumed_with_the_programs_own_agent(model, tmp_path, monkeypatch):
    monkeypatch.delenv("AGENTEVOLVER_DATABASE_URL", raising=False)
    model.play([Turn("Never ends.", pause=asyncio.Event()), "Resumed.", "Next."])
    crashed = tmp_path / "crashed"
    (crashed / DATABASE_FILE).parent.mkdir(parents=True)
    async with EmbeddedAgent(Clerk, home=tmp_path / "home") as clerk:
        await anext(running := clerk.stream("Go.", user="ann", conversation="1"))
        with (
            closing(sqlite3.connect(tmp_path / "home" / DATABASE_FILE)) as live,
            closing(sqlite3.connect(crashed / DATABASE_FILE)) as copy,
        ):
            live.backup(copy)
        await running.aclose()

    async with EmbeddedAgent(Clerk, home=crashed) as clerk:
        assert (await clerk.ask("And?", user="ann", conversation="1")).text == "Next."


async def test_the_manuals_application_streams_and_cancels_the_task_of_a_client_that_leaves(model):
    exec(code_blocks("docs/web.md")[0], recipe := {})
    model.play([Turn("Never ends.", pause=asyncio.Event()), Turn("Hello.", chunks=1)])

    async def signed_in(scope, receive, send):
        await recipe["app"](scope | {"user": SimpleNamespace(identity="ann")}, receive, send)

    async with served_app(signed_in) as http:
        async with http.stream("POST", "/chat/plans", json={"text": "The first question."}) as response:
            async for line in response.aiter_lines():
                if line.startswith("data:"):
                    break
        # A conversation runs one task at a time, so this is answered only once the first has stopped.
        answer = await http.post("/chat/plans", json={"text": "Hello?"})

    assert answer.text.replace(": heartbeat\n\n", "") == "data: Hello.\n\nevent: done\ndata: [DONE]\n\n"
    assert b"The first question." in model.prompts[1].raw


async def test_the_library_takes_a_users_own_key_where_the_manuals_setting_allows_it(model, tmp_path):
    async with ScriptedServer(["Embedded.", "Run."]) as theirs:
        own = {"model": "anthropic:claude-sonnet-5-6", "api_key": KEY, "base_url": theirs.url}
        with pytest.raises(AgentEvolverError, match="may not bring its own key"):
            await run_agent("Go.", home=tmp_path, **own)
        setting = code_blocks("docs/web.md", "toml")[0].replace("https://api.openai.com/v1", theirs.url)
        (tmp_path / "config.toml").write_text(f"{setting}\n[limits]\ndaily_spend_usd = 0\n")

        async with EmbeddedAgent(Clerk, home=tmp_path) as clerk:
            assert "".join(await pieces(clerk.stream("Go.", user="ann", **own))) == "Embedded."
            with pytest.raises(TaskError, match="The cap resets"):
                await clerk.ask("Go.", user="ann")
        assert (await run_agent("Go.", home=tmp_path, **own)).text == "Run."

    assert [prompt.headers["authorization"] for prompt in theirs.prompts] == [f"Bearer {KEY}"] * 2
    assert not model.prompts
