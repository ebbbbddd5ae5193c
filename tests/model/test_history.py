"""Any history, however damaged, becomes a valid request."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentevolver.model import Image, Message, Prompt, Request, Text, ToolCall, ToolResult
from agentevolver.model.default import Gemini
from agentevolver.model.wire import WIRE_FORMATS, TargetModel
from agentevolver.model.wire.gemini import GEMINI
from tests.support.gemini import check_gemini_request
from tests.support.requests import APIS, build_request, check_request

TEXTS = st.sampled_from(["", " \n", "words", "naïve 🌍"])
IDS = st.sampled_from(["a", "b", "", "functions.read:0", "x" * 90])
NAMES = st.sampled_from(["read", "a.b", "", "读" * 70])
IMAGE = Image(media_type="image/png", data="cGxvdA==")
TEXT = st.builds(Text, text=TEXTS, issued=st.none())
CALL = st.builds(lambda id, name: ToolCall(id=id, name=name, arguments={"n": 1}), IDS, NAMES)
RESULT = st.builds(
    ToolResult,
    call_id=IDS,
    name=NAMES,
    content=TEXTS,
    success=st.booleans(),
    images=st.sampled_from([(), (IMAGE,)]),
)


def messages_of(role, parts):
    return st.lists(parts, max_size=3).map(lambda parts: Message(role=role, parts=parts))


HISTORIES = st.lists(
    messages_of("user", TEXT | st.just(IMAGE))
    | messages_of("assistant", TEXT | CALL)
    | messages_of("tool", RESULT),
    max_size=8,
)


def calling(*ids):
    return Message(role="assistant", parts=[ToolCall(id=id, name="read", arguments={}) for id in ids])


def answering(**contents):
    results = [
        ToolResult(call_id=id, name="read", content=text, success=True) for id, text in contents.items()
    ]
    return Message(role="tool", parts=results)


def sent(api, *messages):
    prompt = Prompt(
        api, {}, WIRE_FORMATS[api].build(Request("Be brief.", messages), TargetModel("test", "model"))
    )
    check_request(api, prompt.body)
    return prompt


@settings(derandomize=True, max_examples=80, deadline=None, suppress_health_check=list(HealthCheck))
@given(HISTORIES)
def test_every_cut_of_any_history_is_valid_and_unaffected_by_what_was_sent_before(history):
    cuts = [cut for at in range(len(history) + 1) for cut in (history[:at], history[at:])]
    for api in APIS:
        for cut in cuts:
            body = build_request(api, Request("", cut))
            check_request(api, body)
            assert body == build_request(api, Request("", [message.model_copy() for message in cut]))


@settings(derandomize=True, max_examples=80, deadline=None, suppress_health_check=list(HealthCheck))
@given(HISTORIES)
def test_any_history_is_valid_on_geminis_own_api(history):
    target = TargetModel("gemini", "model", foreign_call_fields=Gemini().foreign_call_fields)
    body = json.loads(GEMINI.build(Request("", history), target))

    assert body.pop("model") == "model"
    check_gemini_request(body)


@settings(derandomize=True, max_examples=150, deadline=None, suppress_health_check=list(HealthCheck))
@given(HISTORIES, st.integers(1, 8), HISTORIES)
def test_a_history_that_was_sent_and_then_rewritten_goes_out_as_it_now_is(history, kept, ending):
    for api in ("anthropic", "chat"):
        build_request(api, Request("", history))
        for rewritten in (history[:kept] + ending, history[:1] + ending + history[kept:]):
            fresh = build_request(api, Request("", [message.model_copy() for message in rewritten]))
            assert build_request(api, Request("", rewritten)) == fresh


def test_a_result_that_comes_to_stand_where_the_last_reply_stood_still_reaches_its_call():
    asked = Message.user("Go."), calling("a")
    sent("anthropic", *asked, calling("b"))

    prompt = sent("anthropic", *asked, answering(a="Late."), calling("b"))

    assert prompt.messages[2].results[0].content == "Late."


def test_a_call_without_a_result_is_told_that_its_outcome_is_unknown(api):
    first, second = sent(api, Message.user("Go."), calling("a", "b"), answering(b="read")).results

    assert not first.success and "unknown" in first.content
    assert second.content == "read"


def test_a_result_in_the_wrong_place_moves_next_to_its_call(api):
    prompt = sent(api, Message.user("Go."), calling("a"), Message.user("Hurry."), answering(a="read"))

    assert [message.role for message in prompt.messages] == ["user", "assistant", "tool", "user"]
    assert prompt.messages[2].results[0].content == "read"


def test_an_id_that_a_server_uses_in_every_reply_keeps_each_result_with_its_call(api):
    prompt = sent(
        api, Message.user("Go."), calling("a"), answering(a="one"), calling("a"), answering(a="two")
    )

    assert [result.content for message in prompt.messages for result in message.results] == ["one", "two"]


def test_a_shortened_copy_of_a_result_is_sent_in_place_of_the_original(api):
    question, calls, results = Message.user("Go."), calling("a"), answering(a="long")
    sent(api, question, calls, results)

    shortened = results.model_copy(update={"parts": answering(a="short").parts})

    assert sent(api, question, calls, shortened).results[0].content == "short"


def test_each_request_begins_with_the_bytes_of_the_one_before(api):
    history = [Message.user("Go."), calling("a"), answering(a="one")]

    before = sent(api, *history).raw
    after = sent(api, *history, calling("a"), answering(a="two"), Message.user("More.")).raw

    assert after.startswith(before.removesuffix(b"]}"))


def test_anthropic_is_asked_to_cache_the_system_prompt_and_the_history():
    body = sent("anthropic", Message.user("Go.")).body

    assert body["cache_control"] == body["system"][-1]["cache_control"] == {"type": "ephemeral"}


def test_an_undecodable_file_name_does_not_break_the_request(api):
    prompt = sent(api, Message.user("Go."), calling("a"), answering(a="caf\udce9.txt"))

    assert prompt.results[0].content == "caf\ufffd.txt"


@pytest.mark.parametrize("damage", ["drop the result", "drop the call", "swap them", "repeat them"])
def test_the_validator_can_fail(api, damage):
    body = sent(api, Message.user("Go."), calling("a"), answering(a="read")).body
    entries = body["input" if api == "responses" else "messages"]
    call, result = entries[-2:]
    entries[-2:] = {
        "drop the result": [call],
        "drop the call": [result],
        "swap them": [result, call],
        "repeat them": [call, result, call, result],
    }[damage]

    with pytest.raises(AssertionError):
        check_request(api, body)


def test_two_messages_from_the_user_reach_a_chat_template_as_one_with_nothing_lost():
    words = sent("chat", Message.user("The summary."), Message.user("Go.")).body["messages"]
    pictured = sent("chat", Message.user("Look.", IMAGE), Message.user("Go.")).messages

    assert words[1:] == [{"role": "user", "content": "The summary.\n\nGo."}]
    assert [message.parts for message in pictured] == [(Text(text="Look."), IMAGE, Text(text="Go."))]
