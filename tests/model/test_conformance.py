"""What every API must do, through its real SDK and a real socket."""

import asyncio

import pytest

from agentevolver.model import (
    Call,
    HttpError,
    Image,
    Message,
    ModelError,
    ModelSettings,
    Request,
    Stop,
    ToolResult,
    ToolSchema,
    Turn,
    Usage,
)
from tests.support.gemini import GeminiServer
from tests.support.requests import check_request

from . import conftest
from .conftest import Asker

SPECS = conftest.SPECS | {"gemini": "gemini:test"}
READ = ToolSchema(name="read", description="Read a file.", parameters={"type": "object", "properties": {}})
PLOT = Image(media_type="image/png", data="cGxvdA==")


@pytest.fixture(params=SPECS)
def api(request):
    return request.param


@pytest.fixture
async def server():
    async with GeminiServer() as server:
        yield server
    for prompt in server.prompts:
        if prompt.api != "gemini":  # The server itself has checked those.
            check_request(prompt.api, prompt.body)


@pytest.fixture
def ask(api, server, open_models):
    return Asker(open_models(server.environment), SPECS[api])


def answer(message, **fields):
    fields = {"content": "fine", "success": True} | fields
    return Message(
        role="tool", parts=[ToolResult(call_id=c.id, name=c.name, **fields) for c in message.calls]
    )


async def failure_of(asking):
    with pytest.raises(ModelError) as raised:
        await asking
    return raised.value


async def test_text_and_thinking_stream_and_add_up_to_the_reply(ask, server):
    server.play([Turn("Grüße, 世界 🌍", thinking="A greeting.", chunks=5)])

    reply = await ask(tools=[READ])

    assert (reply.message.text, reply.stop, reply.message.issuer) == ("Grüße, 世界 🌍", Stop.END, ask.spec)
    assert (ask.shown("thinking"), ask.shown("text"), len(ask.deltas)) == (
        "A greeting.",
        "Grüße, 世界 🌍",
        10,
    )
    [prompt] = server.prompts
    assert (prompt.model, prompt.system, prompt.text, prompt.tools) == (
        "test",
        "Be brief.",
        "Hello",
        {"read": READ},
    )


async def test_several_calls_come_back_in_order_and_each_gets_its_result(ask, server):
    server.play(
        [
            Turn("Reading.", [Call("read", {"path": "a"}), Call("read", {"path": "b"}), Call("now", "")]),
            "Done.",
        ]
    )

    first = await ask()
    results = [
        ToolResult(call_id=call.id, name=call.name, content=f"result {index}", success=index != 1)
        for index, call in enumerate(first.message.calls)
    ]
    await ask(Message.user("Hello"), first.message, Message(role="tool", parts=results[::-1]))

    assert first.stop is Stop.TOOL_USE
    assert [(call.arguments, call.error) for call in first.message.calls] == [
        ({"path": "a"}, None),
        ({"path": "b"}, None),
        ({}, None),
    ]
    assert (server.prompts[1].step, list(server.prompts[1].results)) == (1, results)


async def test_cached_tokens_count_as_input(api, ask, server):
    written = 0 if api == "gemini" else 150  # It neither reports nor charges for writing its cache.
    usage = Usage(input_tokens=1000, output_tokens=7, cache_read_tokens=800, cache_write_tokens=written)
    server.play([Turn("Hi.", usage=usage)])

    assert (await ask()).usage == usage


async def test_stored_thinking_goes_back_to_its_issuer_and_to_nobody_else(api, ask, server):
    server.play([Turn("Reading.", [Call("read")], thinking="A private thought."), *["Done."] * 5])
    stored = (await ask()).message.model_dump_json()
    message = Message.model_validate_json(stored)
    history = (Message.user("Hello"), message, answer(message))

    await ask(*history)
    for other in {*SPECS.values(), f"{ask.spec}-2"} - {ask.spec}:
        await ask(*history, spec=other)

    _, same, *others = server.prompts
    proof = {
        "anthropic": b'"signed_',
        "chat": b'"reasoning_content"',
        "responses": b'"sealed_',
        "gemini": b'"+//+',
    }[api]
    assert proof in same.raw
    assert same.messages[1].parts[0].text == "A private thought."
    assert stored.count("A private thought.") == 1
    assert [prompt.results[0].content for prompt in others] == ["fine"] * 4
    assert not any(b"private" in prompt.raw or proof in prompt.raw for prompt in others)


async def test_the_model_sees_images_from_the_user_and_from_tools(ask, server):
    photo = Image(media_type="image/jpeg", data="cGhvdG8=")
    server.play([Turn(calls=[Call("read"), Call("read")]), "A plot."])
    question = Message.user("Compare.", photo)

    calls = (await ask(question)).message
    await ask(question, calls, answer(calls, images=(PLOT,)))

    parts = [part for message in server.prompts[1].messages for part in message.parts]
    images = [image for part in parts for image in getattr(part, "images", [part]) if image.type == "image"]
    assert images == [photo, PLOT, PLOT]


async def test_a_model_that_refuses_images_is_sent_a_note_in_their_place(ask, server):
    server.play([Turn(calls=[Call("read")]), HttpError(400, "This model does not support images."), "Fine."])
    calls = (await ask()).message
    history = (Message.user("Compare.", PLOT), calls, answer(calls, images=(PLOT,)))

    assert (await failure_of(ask(*history))).kind == "transient"
    await ask(*history)

    assert PLOT.data.encode() not in server.prompts[2].raw
    assert server.prompts[2].raw.count(b"An image was left out") == 2


@pytest.mark.parametrize("arguments", ['{"path": "a"}', '{"path": "a", "keep": "imp'])
async def test_a_cut_reply_never_allows_its_call(ask, server, arguments):
    server.play([Turn(calls=[Call("write", arguments)], stop=Stop.MAX_TOKENS)])

    assert (await ask()).stop is Stop.MAX_TOKENS


async def test_broken_arguments_are_kept_for_audit_and_replayed_as_a_placeholder(ask, server):
    server.play([Turn(calls=[Call("write", '{"keep": "unfinis')]), "Sorry."])

    message = (await ask()).message
    await ask(Message.user("Hello"), message, answer(message, success=False))

    [call] = message.calls
    assert (call.arguments, call.raw) == ({}, '{"keep": "unfinis')
    assert "not valid JSON" in call.error
    assert b"unfinis" not in server.prompts[1].raw


async def test_a_refusal_is_a_reply(ask, server):
    server.play([Turn(stop=Stop.REFUSAL)])

    assert (await ask()).stop is Stop.REFUSAL


async def test_a_stream_that_breaks_is_a_transient_error_and_is_not_retried(ask, server):
    faults = ["error_event", "cut", "early_end"]
    server.play(
        [*(Turn("Half", [Call("write", {"path": "a"})], fault=fault) for fault in faults), b"", "Fine."]
    )

    assert [(await failure_of(ask())).kind for _ in range(4)] == ["transient"] * 4
    assert (await ask()).message.text == "Fine."


async def test_refused_requests_say_what_might_help_and_are_not_retried(ask, server):
    refusals = [
        (HttpError(529), "transient", None),
        (HttpError(429, retry_after_s=7), "transient", 7),
        (HttpError(429, code="insufficient_quota"), "quota", None),
        (HttpError(401), "auth", None),
        (HttpError(400, "prompt is too long: 9 > 8"), "overflow", None),
        (HttpError(400, "Invalid `signature` in `thinking` block"), "replay", None),
        (HttpError(404, "No such model."), "invalid", None),
    ]
    server.play(refusal for refusal, _, _ in refusals)

    for refusal, kind, retry_after_s in refusals:
        error = await failure_of(ask())
        assert (error.kind, error.retry_after_s) == (kind, retry_after_s)
        assert ("the address http://127.0.0.1" in error.message) == (refusal.status == 404)
        assert refusal.message in error.message


async def test_a_refused_key_is_named_and_never_quoted(ask, server):
    server.play(lambda prompt: HttpError(401, f"Bad key in {prompt.headers}"))

    error = await failure_of(ask())

    assert "_API_KEY" in error.message
    assert not any(f"scripted-{name}-key" in error.message for name in ("anthropic", "openai", "gemini"))


async def test_a_web_page_in_place_of_a_stream_points_at_the_base_url(ask, server):
    server.play([b"<!doctype html>\n<title>Welcome</title>\n"])

    error = await failure_of(ask())

    assert error.kind == "invalid" and "base URL" in error.message


async def test_an_event_of_the_wrong_shape_is_the_providers_failure(ask, server):
    server.play(
        [
            b'data: {"type":"content_block_delta","choices":[7],"candidates":[7]}\n\n'
            b'data: {"type":"response.completed"}\n\n'
        ]
    )

    assert "malformed" in (await failure_of(ask())).message


async def test_deltas_arrive_before_the_end_and_cancelling_leaves_the_model_usable(ask, server):
    server.play([Turn("One two", pause=asyncio.Event()), "Next."])
    model = await ask.models.get(ask.spec)
    seen = asyncio.Queue()
    request = Request("", [Message.user("Hello")])
    asking = asyncio.create_task(model.reply(request, lambda _, text: seen.put_nowait(text)))

    assert await seen.get() == "One"
    asking.cancel()

    with pytest.raises(asyncio.CancelledError):
        await asking
    assert (await ask()).message.text == "Next."


async def test_a_silent_server_is_given_up_on(api, server, open_models):
    server.play([Turn("One two", pause=asyncio.Event())])
    ask = Asker(open_models(server.environment, models={"silence_timeout_s": 0.05}), SPECS[api])

    assert (await failure_of(ask())).kind == "transient"


async def test_a_server_that_has_gone_is_a_transient_error(ask, server):
    await server.close()

    error = await failure_of(ask())

    assert error.kind == "transient" and server.url in error.message


async def test_settings_reach_each_api_under_its_own_names(api, ask, server):
    server.play(["Hi."])
    extra = {"generationConfig": {"seed": 1}} if api == "gemini" else {"seed": 1}
    settings = ModelSettings(max_tokens=99, thinking=True, effort="high", temperature=0.5, extra=extra)

    await ask(settings=settings)

    expected = (
        extra
        | {
            "anthropic": {
                "max_tokens": 99,
                "thinking": {"type": "adaptive", "display": "summarized"},
                "output_config": {"effort": "high"},
            },
            "chat": {"max_completion_tokens": 99, "reasoning_effort": "high", "temperature": 0.5},
            "responses": {"max_output_tokens": 99, "reasoning": {"effort": "high", "summary": "auto"}},
            "gemini": {
                "generationConfig": {
                    "maxOutputTokens": 99,
                    "temperature": 0.5,
                    "thinkingConfig": {"includeThoughts": True, "thinkingLevel": "HIGH"},
                    "seed": 1,
                }
            },
        }[api]
    )
    assert {name: server.prompts[0].body.get(name) for name in expected} == expected
    assert server.prompts[0].headers["content-type"] == "application/json"
