"""Replies that are refused, stopped or cut short, and what the model is shown afterwards."""

import asyncio

import pytest

from agentevolver import run_agent
from agentevolver.model import Call, HttpError, ScriptedServer, Stop, Turn

from .session import open_session, payloads

WRITE = Call("write_file", {"path": "a.txt", "content": "a"})


@pytest.fixture(params=["anthropic:test", "openai-chat:test", "openai:test"])
async def session(tmp_path, request):
    async with open_session(tmp_path / "home", model=request.param) as session:
        yield session


def sent(prompt):
    return prompt.raw.decode()


async def test_a_refusal_in_a_call_ends_the_task_and_that_turn_is_left_out(session):
    (session.workspace / "page.txt").write_text("OFFENDING")

    def script(prompt):
        if "OFFENDING" in sent(prompt):
            return Turn("HALF", [WRITE], stop=Stop.REFUSAL)
        return Turn(calls=[Call("read_file", {"path": "page.txt"})]) if prompt.step == 0 else "Fine."

    for request in ("Read the page.", "Write something OFFENDING."):
        events = await session.run(script, request)
        assert "refused" in events[-1].payload["error"]
    events = await session.run(lambda prompt: script(prompt) if "OFFENDING" in sent(prompt) else "Fine.")

    assert events[-1].payload["text"] == "Fine."
    assert len(session.model.prompts) == 4 and not (session.workspace / "a.txt").exists()
    last = sent(session.model.prompts[-1])
    assert "Read the page." in last and "HALF" not in last and last.count("model refused") == 2


async def test_what_was_written_before_a_stop_stays_for_the_person_and_the_model(session):
    session.model.play([Turn("First half, second half", pause=asyncio.Event())])
    await session.submit()
    written = (await session.until("message.delta"))[-1].payload["text"]

    await session.client.call("task.cancel", task_id=session.task_id)
    (stopped,) = payloads(await session.ending(), "message.discarded")
    await session.restart([])
    await session.run(["Second half."], "Go on.")

    assert stopped["text"] == written and written.startswith("First")
    messages = session.model.prompts[-1].messages
    assert [each.text for each in messages if each.role == "assistant"] == [written]
    assert "was stopped" in sent(session.model.prompts[-1]).partition(written)[2]


async def test_an_answer_that_is_cut_short_says_so_and_so_does_a_sub_agents(session):
    delegating = Turn(calls=[Call("delegate", {"agent": "researcher", "request": "Look."})])
    cut = Turn("It begins", stop=Stop.MAX_TOKENS)

    events = await session.run([delegating, cut, cut])

    assert "end is missing" in payloads(events, "tool.completed")[-1]["message"]
    assert (events[-1].payload["text"], events[-1].payload["cut_short"]) == ("It begins", True)
    assert (await session.run(["Whole."]))[-1].payload["cut_short"] is False


async def test_the_library_says_that_an_answer_is_cut_short(monkeypatch, tmp_path, caplog):
    async with ScriptedServer([Turn("It begins", stop=Stop.MAX_TOKENS)]) as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        outcome = await run_agent("Go.", home=tmp_path)

    assert outcome.cut_short and "end is missing" in caplog.text


@pytest.mark.parametrize("cured", [True, False])
@pytest.mark.slow
async def test_a_large_request_that_is_refused_in_unknown_words_is_compacted_once(session, cured):
    odd = HttpError(400, "Error 2013.")
    await session.run(["word " * 100_000])

    events = await session.run([odd, "A summary.", "Done." if cured else odd], "More.")

    assert len(payloads(events, "compaction.completed")) == 1 and len(session.model.prompts) == 4
    assert events[-1].payload["text"] == "Done." if cured else "Error 2013." in events[-1].payload["error"]


async def test_a_small_request_that_is_refused_is_not_compacted(session):
    await session.run(["Short."])

    events = await session.run([HttpError(400, "Error 2013.")], "More.")

    assert "Error 2013." in events[-1].payload["error"] and not payloads(events, "compaction.started")


async def test_a_note_given_with_allow_reaches_the_model_once_and_stays_in_place(session):
    await session.client.call("session.mode.set", session_id=session.session_id, mode="ask")
    session.model.play([Turn(calls=[WRITE]), "Done."])
    await session.submit()
    asked = (await session.until("approval.requested"))[-1].payload

    await session.client.call(
        "approval.respond", approval_id=asked["approval_id"], decision="allow_once", comment="Use tabs next."
    )
    await session.ending()
    await session.run(["Again."])

    _, told, later = session.model.prompts
    assert told.messages[-1].role == "user" and "Use tabs next." in told.messages[-1].text
    assert later.messages[: len(told.messages)] == told.messages and sent(later).count("Use tabs") == 1
