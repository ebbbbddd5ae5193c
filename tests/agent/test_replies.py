"""Retries, the fallback model, and changing model."""

import pytest

from agentevolver import Image, Response, function_tool
from agentevolver.model import Call, HttpError, Stop, Turn

from .session import open_session, payloads

LOOK = Turn(calls=[Call("list_dir", {"path": "."})])


async def test_passing_faults_are_retried_and_each_attempt_is_in_the_log(session):
    script = [HttpError(529), Turn("Half", fault="cut"), HttpError(429, retry_after_s=0.05), "Whole."]

    events = await session.run(script)

    started = [each["message_id"] for each in payloads(events, "message.started")]
    discarded = payloads(events, "message.discarded")
    assert len(started) == len(session.model.prompts) == 4
    assert [each["message_id"] for each in discarded] == started[:3]
    assert discarded[2]["retry_in_s"] == 0.05
    assert events[-1].payload["text"] == "Whole."
    assert [message.text for message in session.model.prompts[-1].messages] == ["Go."]


@pytest.mark.parametrize(
    ("refusal", "requests"),
    [
        (HttpError(500, "Down."), 5),
        (HttpError(401, "Bad key."), 1),
        (HttpError(429, "Spent.", code="insufficient_quota"), 1),
        (HttpError(429, "Tomorrow.", retry_after_s=86_400), 1),
    ],
)
async def test_a_task_fails_with_the_providers_words_once_trying_again_is_no_use(session, refusal, requests):
    events = await session.run(lambda _: refusal)

    assert refusal.message in events[-1].payload["error"]
    assert len(session.model.prompts) == len(payloads(events, "message.discarded")) == requests


async def test_the_fallback_model_finishes_the_task_and_the_next_task_tries_the_first_again(tmp_path):
    def script(prompt):
        if prompt.api == "anthropic":
            return HttpError(503)
        return LOOK if prompt.step == 0 else "From the spare."

    async with open_session(
        tmp_path, fallback_model="openai-chat:spare", agents={"max_attempts": 2}
    ) as session:
        events = await session.run(script)
        assert events[-1].payload["text"] == "From the spare."
        assert [prompt.api for prompt in session.model.prompts] == ["anthropic", "anthropic", "chat", "chat"]

        events = await session.run([HttpError(401, "Bad key.")])
        assert "Bad key." in events[-1].payload["error"]
        assert [prompt.api for prompt in session.model.prompts[4:]] == ["anthropic"]


async def test_a_model_named_in_mid_session_gets_the_history_and_stays_also_after_a_restart(session):
    await session.run([Turn(calls=LOOK.calls, thinking="Private."), "One."], "First.")
    assert b"Private." in session.model.prompts[-1].raw

    await session.run(["Two."], "Second.", model="openai:other")
    await session.restart(())
    await session.run(["Three."], "Third.")

    (prompt,) = session.model.prompts
    assert (prompt.api, prompt.model) == ("responses", "other")
    assert [each.text for each in prompt.messages if each.text] == [
        "First.",
        "One.",
        "Second.",
        "Two.",
        "Third.",
    ]
    assert b"Private." not in prompt.raw


async def test_a_model_that_never_answered_is_not_kept(session):
    failed = await session.run([HttpError(404, "No such model.")], model="openai:mistyped")
    await session.run(["Fine."])

    assert failed[-1].type == "task.failed"
    assert session.model.prompts[-1].api == "anthropic"


async def test_refused_thinking_is_dropped_for_good_with_one_recovery_only(session):
    refusal = HttpError(400, "messages.1.content.0: Invalid `signature` in `thinking` block")

    events = await session.run([Turn(calls=LOOK.calls, thinking="Stale."), refusal, LOOK, "Done."])
    assert events[-1].type == "task.completed"
    assert [b"Stale." in prompt.raw for prompt in session.model.prompts] == [False, True, False, False]

    events = await session.run(lambda _: refusal)
    assert events[-1].type == "task.failed"
    assert len(payloads(events, "message.started")) == 2


@pytest.mark.parametrize(
    ("turn", "error"),
    [(Turn("No.", stop=Stop.REFUSAL), "refused"), (Turn(thinking="Hm", stop=Stop.MAX_TOKENS), "max_tokens")],
)
async def test_a_reply_that_is_no_answer_fails_the_task(session, turn, error):
    assert error in (await session.run([turn]))[-1].payload["error"]


async def test_a_refused_image_is_dropped_for_good_and_a_later_one_is_still_sent(session, register):
    @function_tool(mutates=False)
    def draw(data: str):
        """Make a picture."""
        return Response(message="Drawn.", images=(Image(media_type="image/png", data=data[::-1]),))

    register(tools=[draw])
    bad, good = (Turn(calls=[Call("draw", {"data": data})]) for data in ("dabdabdb", "doogdoog"))

    await session.run([bad, HttpError(400, "Could not process image"), "Done."])
    await session.restart(())
    events = await session.run([good, "Done."])

    last = session.model.prompts[-1].raw
    assert events[-1].type == "task.completed"
    assert b"bdbadbad" not in last and b"An image was left out" in last and b"goodgood" in last
