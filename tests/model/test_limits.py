"""The limits on a reply's length, on a request's, and on silence."""

import asyncio
import json
from contextlib import suppress

import pytest

from agentevolver.model import HttpError, ModelError, ModelSettings

from .conftest import SPECS, Asker

FIELDS = {"anthropic": "max_tokens", "chat": "max_completion_tokens", "responses": "max_output_tokens"}
PINGS = {
    "anthropic": {"type": "ping"},
    "chat": {"choices": [{"index": 0, "delta": {"role": "assistant", "content": ""}, "finish_reason": None}]},
    "responses": {"type": "keepalive", "sequence_number": 1},
}


async def test_the_output_limit_is_the_agents_then_the_settings_then_the_default(
    api, ask, server, open_models
):
    server.play(lambda _: "Done.")
    limited = Asker(open_models(server.environment, models={"max_tokens": 9000}), SPECS[api])

    await limited(settings=ModelSettings(max_tokens=50))
    await limited()
    await ask()

    default = 64_000 if api == "anthropic" else None
    assert [prompt.body.get(FIELDS[api]) for prompt in server.prompts] == [50, 9000, default]


@pytest.mark.parametrize(
    "words",
    [
        "max_tokens: 64000 > 8192, which is the maximum allowed number of output tokens for haiku-20241022",
        "max_tokens is too large: 64000. This model supports at most 8192 completion tokens.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
    ],
)
async def test_a_model_that_names_a_lower_limit_is_asked_for_that_from_then_on(api, ask, server, words):
    server.play([HttpError(400, words), "Done.", "Done."])
    settings = ModelSettings(max_tokens=None if api == "anthropic" else 64_000)

    with pytest.raises(ModelError) as refused:
        await ask(settings=settings)
    await ask(settings=settings)
    await ask(settings=ModelSettings(max_tokens=50))

    assert (refused.value.kind, refused.value.retry_after_s) == ("transient", 0)
    assert [prompt.body[FIELDS[api]] for prompt in server.prompts] == [64_000, 8192, 50]


@pytest.mark.parametrize(
    "words",
    [
        "invalid params, context window exceeds limit (2013)",
        "Invalid request: Your request exceeded model token limit: 262144",
        "Range of input length should be [1, 129024]",
        "Context size has been exceeded.",
    ],
)
async def test_a_full_window_is_known_by_other_words_too(ask, server, words):
    server.play([HttpError(400, words)])

    with pytest.raises(ModelError) as refused:
        await ask()

    assert refused.value.kind == "overflow"


@pytest.mark.parametrize("as_comment", [False, True])
async def test_pings_alone_count_as_silence(api, open_models, as_comment):
    ping = b": ping\n\n" if as_comment else f"data: {json.dumps(PINGS[api])}\n\n".encode()
    handlers = []

    async def ping_for_ever(_, writer):
        handlers.append(asyncio.current_task())
        with suppress(ConnectionError, asyncio.CancelledError):
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
            while True:
                writer.write(ping)
                await writer.drain()
                await asyncio.sleep(0.01)
        writer.close()

    async with await asyncio.start_server(ping_for_ever, "127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        environ = {
            f"{name}_{what}": value
            for name in ("ANTHROPIC", "OPENAI")
            for what, value in (("BASE_URL", url), ("API_KEY", "a-key-for-the-test"))
        }
        try:
            with pytest.raises(ModelError, match="sent nothing for") as silent:
                await Asker(open_models(environ, models={"silence_timeout_s": 0.3}), SPECS[api])()
        finally:
            for handler in handlers:
                handler.cancel()
            await asyncio.gather(*handlers, return_exceptions=True)

    assert silent.value.kind == "transient"
