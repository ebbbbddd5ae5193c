"""Summaries of long conversations."""

import asyncio

import pytest

from agentevolver import function_tool
from agentevolver.model import Call, HttpError, Stop, Turn, Usage
from tests.support.requests import check_request

from .session import open_session, payloads

TOO_LONG = HttpError(400, "prompt is too long: 9000 tokens > 8000 maximum", code="context_length_exceeded")
WINDOW_TOKENS = 8_000


@pytest.fixture(autouse=True)
def page(register):
    @function_tool(mutates=False)
    def page(n: int, words: int = 800):
        """Read a page of a long book."""
        return f"Page {n}: " + "word " * words

    register(tools=[page])


def read(n, **arguments):
    return Turn(calls=[Call("page", {"n": n, **arguments})])


def is_summary(prompt):
    return prompt.system.startswith("You summarise")


def reader(pages):
    """A model that reads page after page, counts its tokens, and refuses what does not fit its window."""
    remaining = iter(range(pages))

    def script(prompt):
        check_request(prompt.api, prompt.body)
        usage = Usage(input_tokens=len(prompt.raw) // 4, output_tokens=10)
        if usage.input_tokens > WINDOW_TOKENS:
            return TOO_LONG
        if is_summary(prompt):
            return Turn("So far, so good.", usage=usage)
        n = next(remaining, None)
        return Turn("The end.", usage=usage) if n is None else Turn(calls=read(n).calls, usage=usage)

    return script


async def test_a_known_window_never_fills_and_the_request_stays_word_for_word(tmp_path):
    async with open_session(tmp_path, models={"context_windows": {"anthropic:m": WINDOW_TOKENS}}) as session:
        events = await session.run(reader(16), "Read the whole book.", model="anthropic:m")

    summaries = payloads(events, "compaction.completed")
    assert len(summaries) >= 2 and not payloads(events, "message.discarded")
    summary, request, *rest = session.model.prompts[-1].messages
    assert "So far, so good." in summary.text and request.text == "Read the whole book."
    assert rest[-1].results[0].content.startswith("Page 15")
    assert len(payloads(events, "tool.completed")) == 16
    spent = [each["usage"]["input_tokens"] for each in (*summaries, *payloads(events, "message.completed"))]
    assert events[-1].payload["usage"]["input_tokens"] == sum(spent)


@pytest.mark.parametrize("model", ["anthropic:m", "openai:m", "openai-chat:m"])
async def test_an_unknown_window_is_learnt_from_the_providers_refusal(session, model):
    events = await session.run(reader(10), model=model)

    assert events[-1].payload["text"] == "The end."
    assert {each["kind"] for each in payloads(events, "message.discarded")} == {"overflow"}


async def test_a_window_that_the_request_nearly_fills_is_not_summarised_at_every_step(tmp_path):
    async with open_session(tmp_path, models={"context_windows": {"anthropic:m": WINDOW_TOKENS}}) as session:
        script = [*(read(n, words=5) for n in range(4)), "Done."]
        events = await session.run(script, "word " * 5_400, model="anthropic:m")

    assert events[-1].type == "task.completed" and not payloads(events, "compaction.started")


async def test_one_result_far_larger_than_the_window_does_not_end_the_task(session):
    honest = reader(0)

    events = await session.run(
        lambda prompt: honest(prompt) if session.model.prompts[1:] else read(1, words=20_000)
    )

    assert events[-1].payload["text"] == "The end."


async def test_a_reply_that_fills_the_window_is_asked_for_again_after_a_summary(session):
    events = await session.run(
        [read(1), read(2), Turn("Half an", stop=Stop.CONTEXT_FULL), "Summary.", "Whole."]
    )

    assert events[-1].payload["text"] == "Whole."
    assert b"Half an" not in session.model.prompts[-1].raw


async def test_a_failure_is_still_a_failure_after_a_summary_that_says_otherwise(session):
    failing = Turn(calls=[Call("write_file", {"content": "long " * 500, "path": "../SKILL.md"})])

    await session.run([failing, read(1), TOO_LONG, "Everything worked.", "Done."])

    (stub,) = [
        line for line in session.model.prompts[-1].messages[0].text.splitlines() if "write_file" in line
    ]
    assert "../SKILL.md" in stub and "FAILED" in stub


@pytest.mark.parametrize(
    "nothing", [Turn(thinking="Hm", stop=Stop.MAX_TOKENS), Turn("No.", stop=Stop.REFUSAL)]
)
async def test_when_the_model_gives_no_summary_excerpts_stand_in(session, nothing):
    await session.run(["Agreed."], "Never touch the red folder.")

    await session.run([read(1), read(2), TOO_LONG, nothing, "Done."])

    summary = session.model.prompts[-1].messages[0].text
    assert "replaced by this summary" in summary and "Never touch the red folder." in summary


async def test_a_loaded_skill_outlasts_one_summary_after_another(session):
    skill = session.workspace / ".agents" / "skills" / "stamp"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: stamp\ndescription: Stamp a page.\n---\nAlways in red ink.")
    chapter = [read(1), read(2), TOO_LONG, "Summary."]
    calls = [Call("skill", {"name": "stamp"}), Call("skill", {"name": "stamp page"})]

    await session.run([Turn(calls=calls), *chapter, *chapter, "Done."])

    assert session.model.prompts[-1].raw.count(b"Always in red ink.") == 1
    assert b"Load one of these" in session.model.prompts[1].raw
    assert session.model.prompts[-1].raw.count(b"which you loaded") == 1


async def test_a_request_that_can_never_fit_fails_plainly_and_does_not_wedge_the_session(session):
    failed = await session.run(reader(0), "word " * 20_000)
    after = await session.run(reader(0), "Something short.")

    assert "does not fit" in failed[-1].payload["error"]
    assert after[-1].payload["text"] == "The end."


async def test_a_provider_that_refuses_every_size_is_given_up_on(session):
    turns = iter([read(1), read(2), read(3)])

    events = await session.run(lambda prompt: "Summary." if is_summary(prompt) else next(turns, TOO_LONG))

    assert "does not fit" in events[-1].payload["error"]
    assert len(payloads(events, "compaction.completed")) == 2


@pytest.mark.slow
async def test_a_summary_is_retried_and_is_made_once_across_restarts(session):
    never = Turn("Hm", pause=asyncio.Event())
    session.model.play([read(1), read(2), TOO_LONG, HttpError(503), never])
    await session.submit()
    await session.model.received(5)
    await session.restart(["The summary.", never])
    await session.model.received(2)

    await session.restart(["Done."])
    events = await session.ending()

    assert "The summary." in session.model.prompts[0].messages[0].text
    assert len(payloads(events, "compaction.started")) == 3
    assert len(payloads(events, "compaction.completed")) == 1


async def test_a_strict_chat_template_takes_what_follows_a_failed_task_and_a_summary(tmp_path):
    async with open_session(
        tmp_path, models={"context_windows": {"openai-chat:m": WINDOW_TOKENS}}
    ) as session:
        await session.run([HttpError(400, "No.")], "Read the preface.", model="openai-chat:m")
        events = await session.run(reader(8), "Read the whole book.", model="openai-chat:m")

    said = session.model.prompts[-1].text
    assert "So far, so good." in said and said.endswith("\n\nRead the whole book.")
    assert payloads(events, "task.completed")
