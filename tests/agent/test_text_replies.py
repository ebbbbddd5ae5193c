"""Replies that look like an answer and are none: a call written as text, nothing at all, or reasoning."""

import json

import pytest

from agentevolver.model import Call, Stop, Turn

from .session import payloads

ARGUMENTS = {"path": "a.txt", "content": "<b>\n```\n</tool_call>"}
CALL = json.dumps({"name": "write_file", "arguments": ARGUMENTS})
TAGGED = f"<tool_call>\n{CALL}\n</tool_call>"
FENCED = f"```json\n{CALL}\n```"
LOOK = Turn(calls=[Call("list_dir", {"path": "."})])

every_api = pytest.mark.parametrize("model", ["anthropic:m", "openai:m", "openai-chat:m"])


def rejections(events):
    return [each["kind"] for each in payloads(events, "message.rejected")]


def ran(events):
    return [each["arguments"] for each in payloads(events, "tool.started")]


def streamed(events, part):
    return "".join(each["text"] for each in payloads(events, "message.delta") if each["part"] == part)


@every_api
async def test_a_call_alone_between_tags_is_run_and_goes_back_as_a_real_call(session, model):
    events = await session.run([TAGGED, "Written."], model=model)

    _, call, result = session.model.prompts[-1].messages
    assert (session.workspace / "a.txt").read_text() == ARGUMENTS["content"]
    assert (call.text, call.calls[0].id) == ("", result.results[0].call_id)
    assert events[-1].payload["text"] == "Written." and not rejections(events)


@every_api
@pytest.mark.parametrize(
    "text", [CALL, FENCED, f"I will write it. {TAGGED}"], ids=["bare", "fenced", "words"]
)
async def test_what_might_be_an_example_is_run_only_when_the_model_sends_it_again(session, model, text):
    events = await session.run([text, text, "Written."], model=model)

    assert rejections(events) == ["call"] and ran(events) == [ARGUMENTS]
    assert "was not run" in session.model.prompts[1].text
    assert events[-1].payload["text"] == "Written."


@pytest.mark.slow
async def test_each_spelling_of_a_call_is_read(session):
    look = '{"name": "list_dir", "arguments": {"path": "."}}'
    nested = {"type": "function", "function": {"name": "list_dir", "arguments": '{"path": "."}'}}
    once = [
        f"<tool_call>{look}",
        f"<tool_call>\n```json\n{look}\n```\n</tool_call>",
        f"```\n<tool_call>{look}</tool_call>\n```",
        f"[TOOL_CALLS][{look}]",
        f"<|python_tag|>{look.replace('arguments', 'parameters')}",
        json.dumps({"tool_calls": [nested]}, indent=2),
        f"<think>Look first.</think>\n{look}",
    ]
    twice = [f"[{look}, {look}]", f"{look}\n{look}", f"<tool_call>{look}</tool_call>\n" * 2]

    for texts, count in ((once, 1), (twice, 2)):
        for text in texts:
            events = await session.run([look, text, "Seen."])
            assert ran(events) == [{"path": "."}] * count, text


@every_api
@pytest.mark.parametrize(
    "reply",
    [
        Turn(f"Here is the call:\n{FENCED}"),
        Turn(CALL[:-1]),
        Turn(f"```json\n{CALL}\n{CALL}\n```"),
        Turn("<tool_call>\n<function=write_file>\n</function>\n</tool_call>"),
        Turn(f"{TAGGED}\nThe file is written."),
        Turn(TAGGED, stop=Stop.MAX_TOKENS),
        Turn('read_file(path="a.txt")'),
    ],
    ids=["introduced", "broken", "crowded", "xml", "imagined", "cut", "python"],
)
async def test_a_call_that_stays_text_fails_the_task(session, model, reply):
    events = await session.run(lambda _: reply, model=model)

    assert rejections(events) == ["call", "call"] and not ran(events)
    assert "tool call as text" in events[-1].payload["error"]


@every_api
async def test_an_example_of_a_real_tools_call_is_never_run(session, model):
    shown = f"{FENCED}\nThat is how it looks. It was not run."

    for first in (CALL, FENCED, shown, f"Like this: {TAGGED}"):
        events = await session.run([first, shown], model=model)

        assert events[-1].payload["text"] == shown and not ran(events)


async def test_tags_that_the_model_may_be_quoting_are_not_run_unasked(session):
    (session.workspace / "log.txt").write_text(TAGGED)
    read = Turn(calls=[Call("read_file", {"path": "log.txt"})])

    await session.run([read, TAGGED, "It holds a call."], "Print log.txt.")

    assert not (session.workspace / "a.txt").exists()


@every_api
async def test_an_answer_that_only_resembles_markup_stands_as_it_is(session, model):
    answers = [
        '{"name": "get_weather", "arguments": {"city": "Oslo"}}',
        '{"name": "write_file", "description": "Writes.", "parameters": {"type": "object"}}',
        '["<tool_call>{", "a</think>b"]',
        'Send `{"name": "list_dir", "arguments": {}}` between <tool_call> and </tool_call>.',
        "Reasoning goes between <think> and </think>\nin some models.",
        "So:\n```\n<think>\nHm.\n</think>\n```\n",
        "<thin ice>",
        "<th",
    ]

    for answer in answers:
        events = await session.run([Turn(answer, chunks=9)], model=model)

        assert events[-1].payload["text"] == streamed(events, "text") == answer
        assert not rejections(events)


@every_api
async def test_a_structured_answer_in_the_shape_of_a_call_is_data(session, model):
    session.declare("router", "output_schema: {type: object, required: [name, arguments]}")

    events = await session.run([f"Like this: {TAGGED}", CALL], agent="router", model=model)

    assert events[-1].payload["output"] == json.loads(CALL) and not ran(events)


@every_api
async def test_an_empty_reply_is_asked_for_again_and_then_fails_the_task(session, model):
    mended = await session.run([LOOK, Turn(), LOOK, Turn(" \n"), Turn(thinking="Hm."), "Empty."], model=model)
    parroted = Turn("(I have read the results.)")  # What stands between two turns that must alternate.
    silent = await session.run([LOOK, Turn(), Turn("<think>Hm."), parroted], model=model)

    assert rejections(mended) == ["empty"] * 3 and mended[-1].payload["text"] == "Empty."
    assert "gave no answer" in silent[-1].payload["error"]


@every_api
async def test_reasoning_between_tags_is_thinking_as_it_streams_and_is_never_sent_back(session, model):
    events = await session.run([Turn(f"\n<think>Maybe {CALL}</think>\n\nFour.", chunks=40)], model=model)
    await session.run(["Yes."], model=model)

    assert events[-1].payload["text"] == streamed(events, "text").strip() == "Four."
    assert streamed(events, "thinking") == f"Maybe {CALL}"
    assert b"Maybe" not in session.model.prompts[-1].raw and b"Four." in session.model.prompts[-1].raw


@every_api
async def test_no_form_of_reasoning_reaches_the_answer(session, model):
    for text in (
        "<think>\n\n</think>\nFour.",
        "Two and two.\n</think>\n\nFour.",
        "Two and two.</think>\nFour.",
        "Two and two.</think>Four.",
        "<thinking>A.</thinking><thinking>B.</thinking>Four.",
        "[THINK]Hm.[/THINK]Four.",
        "Four.\n<think>Was that right?</think>",
        "Four.\n<think>Was that",
    ):
        events = await session.run([text], model=model)

        assert events[-1].payload["text"] == "Four.", text
