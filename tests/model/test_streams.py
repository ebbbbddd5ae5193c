"""Streams as real and compatible servers send them, departures included."""

import json

import pytest

from agentevolver.model import Message, ModelError, Request, Stop
from agentevolver.model.wire import WIRE_FORMATS, sse
from tests.support.requests import build_request

ISSUER = "test:model"


def read(api, *events):
    reader = WIRE_FORMATS[api].reader()
    for event in sse.EventDecoder().feed("".join(f"data: {json.dumps(e)}\n\n" for e in events).encode()):
        reader.feed(event)
    assert reader.complete
    return reader.finish(ISSUER)


def replayed(api, reply, model=ISSUER):
    """Return the entries that carry a reply back after it has been stored."""
    stored = Message.model_validate_json(reply.message.model_dump_json())
    body = build_request(api, Request("", [Message.user("Go."), stored]), model)
    return body["input" if api == "responses" else "messages"][1:]


def calls_of(reply):
    return [(call.name, call.arguments) for call in reply.message.calls]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("size", [1, 7, 1000])
def test_events_survive_any_framing(line_end, size):
    text = (
        '\ufeffdata:{"a":"é"}\n\n: ping\n\nevent: x\ndata: {"b":\ndata: 2}\n\ndata: {"c":3}\ndata: [DONE]\n\n'
    )
    raw, decoder = text.replace("\n", line_end).encode(), sse.EventDecoder()

    events = [event for at in range(0, len(raw), size) for event in decoder.feed(raw[at : at + size])]

    assert events == [{"a": "é"}, {"b": 2}, {"c": 3}]


def test_a_garbled_event_is_not_skipped():
    with pytest.raises(ModelError, match="not JSON"):
        sse.EventDecoder().feed(b'data: {"a": \n\n')


def test_an_endless_stream_is_refused(monkeypatch):
    monkeypatch.setattr(sse, "MAX_STREAM_BYTES", 10)

    with pytest.raises(ModelError, match="longer than"):
        sse.EventDecoder().feed(b"data: " + b"x" * 10)


# Anthropic Messages


def block(index, start, *deltas):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)


def stopped(reason, **more):
    return {"type": "message_delta", "delta": {"stop_reason": reason, **more}, "usage": {"output_tokens": 3}}


def test_a_call_may_begin_without_input_and_usage_may_be_partial():
    reply = read(
        "anthropic",
        {"type": "message_start", "message": {"usage": {"input_tokens": 1, "cache_read_input_tokens": 40}}},
        *block(
            0,
            {"type": "tool_use", "id": "Zq9", "name": "tide"},
            {"type": "input_json_delta", "partial_json": '{"at":1}'},
        ),
        stopped("tool_use"),
    )

    assert calls_of(reply) == [("tide", {"at": 1})]
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (41, 3)


def test_every_block_goes_back_unchanged_and_in_order():
    blocks = [
        {"type": "thinking", "thinking": "", "signature": "only-a-signature"},
        {"type": "redacted_thinking", "data": "sealed"},
        {"type": "server_tool_use", "id": "srv", "name": "web_search", "input": {"query": "tides"}},
        {"type": "web_search_tool_result", "tool_use_id": "srv", "content": []},
        {"type": "text", "text": "Found.", "citations": [{"cited_text": "tide"}]},
        {"type": "tool_use", "id": "a", "name": "tide", "input": {}, "caller": {"type": "direct"}},
    ]
    reply = read(
        "anthropic",
        *block(
            0, blocks[0] | {"signature": ""}, {"type": "signature_delta", "signature": "only-a-signature"}
        ),
        *block(1, blocks[1]),
        *block(
            2, blocks[2] | {"input": {}}, {"type": "input_json_delta", "partial_json": '{"query":"tides"}'}
        ),
        *block(3, blocks[3]),
        *block(
            4,
            {"type": "text", "text": "Found."},
            {"type": "citations_delta", "citation": {"cited_text": "tide"}},
        ),
        *block(5, blocks[5]),
        stopped("tool_use"),
    )

    assert replayed("anthropic", reply)[0]["content"] == blocks
    assert replayed("anthropic", reply, "test:other")[0]["content"] == [
        {"type": "text", "text": "Found."},
        {"type": "tool_use", "id": "a", "name": "tide", "input": {}},
    ]


def test_thinking_that_was_cut_off_is_not_sent_back():
    reply = read("anthropic", *block(0, {"type": "thinking", "thinking": "Let me"}), stopped("max_tokens"))

    assert replayed("anthropic", reply) == []


@pytest.mark.parametrize(
    ("reason", "stop"),
    [
        ("pause_turn", Stop.PAUSE),
        ("model_context_window_exceeded", Stop.CONTEXT_FULL),
        ("brand_new", Stop.MAX_TOKENS),
    ],
)
def test_a_reply_that_did_not_finish_does_not_allow_calls(reason, stop):
    assert (
        read("anthropic", *block(0, {"type": "tool_use", "id": "a", "name": "x"}), stopped(reason)).stop
        is stop
    )


def test_a_refusal_is_explained():
    reply = read("anthropic", stopped("refusal", stop_details={"category": "policy", "explanation": None}))

    assert (reply.stop, reply.detail) == (Stop.REFUSAL, "policy")


def test_a_reply_that_broke_its_schema_is_discarded():
    with pytest.raises(ModelError, match="schema"):
        read("anthropic", stopped("schema_enforcement_failed"))


# Chat Completions


def chunk(finish_reason=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish_reason}]}


def fragment(name=None, arguments=None, **fields):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


FRAGMENTS = {
    "interleaved": [
        fragment("f", '{"n":', index=0, id="a"),
        fragment("g", "{}", index=1, id="b"),
        fragment(None, "1}", index=0),
    ],
    "no index": [fragment("f", '{"n":', id="a"), fragment(None, "1}"), fragment("g", "{}", id="b")],
    "ids alone": [fragment("f", '{"n":', id="a"), fragment("g", "{}", id="b"), fragment(None, "1}", id="a")],
    "always index 0": [fragment("f", '{"n":1}', index=0, id="a"), fragment("g", "{}", index=0, id="b")],
    "neither": [fragment("f", '{"n":'), fragment(None, "1}"), fragment("g"), fragment(None, "{}")],
    "neither, and no arguments": [fragment("f", '{"n":1}'), fragment("g")],
    "one id for all": [fragment("f", '{"n":1}', index=0, id="a"), fragment("g", "{}", index=1, id="a")],
    "repeated name": [
        fragment("f", '{"n":', index=0, id="a"),
        fragment("f", "1}", index=0, id="a"),
        fragment("g", index=1),
    ],
    "an id for each fragment": [
        fragment("f", '{"n":', index=0, id="a"),
        fragment(None, "1}", index=0, id="z"),
        fragment("g", index=1),
    ],
    "objects": [fragment("f", {"n": 1}, index=0), fragment("g", {}, index=1)],
    "encoded twice": [fragment("f", json.dumps('{"n":1}'), index=0), fragment("g", "null", index=1)],
}


@pytest.mark.parametrize("style", FRAGMENTS)
def test_calls_are_told_apart_however_they_are_numbered(style):
    reply = read("chat", chunk(role="assistant", content=None), *FRAGMENTS[style], chunk("stop"))

    assert (calls_of(reply), reply.stop) == ([("f", {"n": 1}), ("g", {})], Stop.TOOL_USE)
    assert len({call.id for call in reply.message.calls} - {""}) == 2


@pytest.mark.parametrize("arguments", ["[1]", '{"n": NaN}', '{"n": 1}{"n": 2}', "[" * 5000])
def test_arguments_that_are_not_one_object_are_an_error(arguments):
    [call] = read("chat", fragment("f", arguments), chunk("tool_calls")).message.calls

    assert call.error and (call.arguments, call.raw) == ({}, arguments)


def test_usage_may_come_in_a_chunk_without_choices():
    usage = {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": None, "cost": 0.25}

    reply = read("chat", chunk("stop", content="Hi"), {"choices": [], "usage": usage, "timings": {}})

    assert (reply.usage.input_tokens, reply.usage.output_tokens, reply.usage.cost_usd) == (9, 2, 0.25)


def test_a_later_stop_does_not_hide_a_cut():
    assert read("chat", fragment("f", "{}"), chunk("length"), chunk("stop")).stop is Stop.MAX_TOKENS


def test_a_provider_that_gives_up_has_not_replied():
    with pytest.raises(ModelError, match="gave up"):
        read("chat", fragment("f", "{}"), chunk("insufficient_system_resource"))


def test_an_emoji_split_between_chunks_is_whole_in_the_reply():
    assert read("chat", chunk(content="\ud83c"), chunk("stop", content="\udf0d")).message.text == "🌍"


def test_reasoning_details_and_thought_signatures_go_back_and_are_stored_once():
    sealed = {"type": "reasoning.encrypted", "data": "sealed", "index": 1}
    signature = {"google": {"thought_signature": "signed"}}
    detail = {"type": "reasoning.text", "index": 0}
    reply = read(
        "chat",
        chunk(reasoning="High ", reasoning_details=[detail | {"text": "High "}]),
        chunk(reasoning="tide.", reasoning_details=[detail | {"text": "tide.", "signature": "s"}, sealed]),
        fragment("f", "{}", id="a", extra_content=signature),
        chunk("tool_calls"),
    )

    entry = replayed("chat", reply)[0]

    assert entry["reasoning"] == "High tide."
    assert entry["reasoning_details"] == [detail | {"text": "High tide.", "signature": "s"}, sealed]
    assert entry["tool_calls"][0]["extra_content"] == signature
    assert reply.message.model_dump_json().count("High tide.") == 1


def test_empty_reasoning_goes_back_beside_a_call():
    reply = read("chat", chunk(reasoning_content=""), fragment("f", "{}"), chunk("tool_calls"))

    assert replayed("chat", reply)[0]["reasoning_content"] == ""


# Responses

CALL = {"type": "function_call", "call_id": "fc_1", "name": "tide", "arguments": '{"at":1}'}


def completed(**response):
    return {"type": "response.completed", "response": response}


@pytest.mark.parametrize("ending", ["done and listed", "done", "listed", "neither"])
def test_items_need_no_index_or_id_and_may_be_finished_in_either_place(ending):
    events = [
        {"type": "response.output_item.added", "item": CALL | {"arguments": "", "status": "in_progress"}},
        {"type": "response.function_call_arguments.delta", "item_id": "fc_1", "delta": '{"at":1}'},
    ]
    if "done" in ending:
        events.append({"type": "response.output_item.done", "item": CALL})

    reply = read("responses", *events, completed(output=[CALL] if "listed" in ending else []))

    assert (calls_of(reply), reply.stop) == ([("tide", {"at": 1})], Stop.TOOL_USE)


def test_items_may_all_begin_before_the_first_is_finished():
    calls = [CALL, CALL | {"call_id": "fc_2", "name": "moon"}]
    added = [{"type": "response.output_item.added", "item": call | {"arguments": ""}} for call in calls]
    done = [{"type": "response.output_item.done", "item": call} for call in calls]

    assert calls_of(read("responses", *added, *done, completed())) == [
        ("tide", {"at": 1}),
        ("moon", {"at": 1}),
    ]


def test_reasoning_and_phase_go_back_unchanged():
    summary = [{"type": "summary_text", "text": text} for text in ("First.", "Second.")]
    content = [{"type": "output_text", "text": "Looking.", "annotations": []}]
    items = [
        {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "sealed"},
        {"type": "message", "id": "msg_1", "role": "assistant", "phase": "commentary", "content": content},
        CALL | {"id": "item_1"},
    ]

    assert replayed("responses", read("responses", completed(output=items)))[:3] == items


def test_a_failed_response_is_an_error_of_its_own_kind():
    error = {"code": "context_length_exceeded", "message": "Too much."}

    with pytest.raises(ModelError, match="Too much") as raised:
        read("responses", {"type": "response.failed", "response": {"error": error}})

    assert raised.value.kind == "overflow"


def test_a_refusal_in_a_message_is_reported():
    item = {"type": "message", "content": [{"type": "refusal", "refusal": "I cannot."}]}

    reply = read("responses", completed(output=[item]))

    assert (reply.stop, reply.detail) == (Stop.REFUSAL, "I cannot.")
