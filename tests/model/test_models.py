"""Choosing, configuring and pricing models."""

import asyncio
import importlib
import subprocess
import sys
from contextlib import asynccontextmanager, closing, suppress

import genai_prices
import httpx2
import pytest
from genai_prices.data_snapshot import get_snapshot

from agentevolver.config import Config
from agentevolver.model import (
    Call,
    HttpError,
    Message,
    ModelError,
    Models,
    Provider,
    Request,
    ScriptedServer,
    Turn,
    Usage,
    provider_manager,
    remote,
)
from agentevolver.model.prices import Prices
from tests.support.docs import code_blocks

from .conftest import SPECS, Asker

PRESETS = [
    "openrouter",
    "gemini",
    "ollama",
    "llamacpp",
    "huggingface",
    "nvidia",
    "deepseek",
    "siliconflow",
    "zhipu",
]
HELLO = Request("", [Message.user("Hello")])


def ignore(*_):
    pass


@pytest.mark.parametrize(
    ("spec", "environ", "kind", "advice"),
    [
        (None, {}, "unconfigured", "Set ANTHROPIC_API_KEY"),
        (None, {"ANTHROPIC_API_KEY": "pasted\nkey"}, "unconfigured", "Copy it again"),
        ("ollama:small", {"OLLAMA_BASE_URL": "localhost:11434"}, "unconfigured", "OLLAMA_BASE_URL must be"),
        ("claude", {}, "invalid", "provider:model"),
        ("antropic:claude", {}, "invalid", "Choose from: anthropic"),
    ],
)
async def test_a_model_that_cannot_be_used_says_at_once_what_to_do(open_models, spec, environ, kind, advice):
    with pytest.raises(ModelError, match=advice) as raised:
        await open_models(environ).get(spec)

    assert raised.value.kind == kind


@pytest.mark.parametrize(
    ("spec", "sdk", "client"),
    [("anthropic:m", "anthropic", "AsyncAnthropic"), ("openai:m", "openai", "AsyncOpenAI")],
)
async def test_every_request_has_the_headers_that_the_sdk_itself_sends(
    server, open_models, spec, sdk, client
):
    server.play(["One.", "Two.", "Three."])
    model = await open_models(server.environment).get(spec)
    for text in ("Hello", "Hello again, at another length"):
        await model.reply(Request("", [Message.user(text)]), ignore)
    key, url = (server.environment[f"{sdk.upper()}_{name}"] for name in ("API_KEY", "BASE_URL"))
    async with getattr(importlib.import_module(sdk), client)(api_key=key, base_url=url) as own:
        path = "/v1/messages" if sdk == "anthropic" else "/responses"
        await own.post(path, cast_to=httpx2.Response, content=server.prompts[1].raw)

    first, second, theirs = (
        {name: value for name, value in prompt.headers.items() if "timeout" not in name}
        for prompt in server.prompts
    )
    assert second == theirs == first | {"content-length": str(len(server.prompts[1].raw))}


async def test_the_list_says_which_providers_have_what_they_need(open_models):
    configured = {info.name: info.configured for info in open_models({"HF_TOKEN": "hf-key"}).providers()}

    assert configured.keys() >= {"anthropic", "openai", "openai-chat", *PRESETS}
    assert {name for name in configured if configured[name]} == {"huggingface", "ollama", "llamacpp"}


@pytest.mark.parametrize("name", PRESETS)
async def test_a_preset_gets_its_own_key_and_nothing_meant_for_openai(name, server, open_models, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "private-organisation")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer private\nX-Proxy-Key: private")
    preset = provider_manager.get(name)
    models = open_models({preset.key_variable: "preset-key", preset.base_url_variable: f"{server.url}/v1"})
    server.play(["Hi."])

    reply = await Asker(models, f"{name}:vendor/model:8b")()

    [prompt] = server.prompts
    assert (reply.message.text, prompt.model) == ("Hi.", "vendor/model:8b")
    assert prompt.headers["authorization"] == "Bearer preset-key"
    assert "private" not in str(prompt.headers)


async def test_another_vendor_on_the_messages_api_gets_nothing_meant_for_anthropic(
    server, open_models, monkeypatch
):
    class Other(Provider):
        name: str = "other"

    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "authorization: Bearer private\nX-Api-Key: private")
    provider_manager.register(Other(api="anthropic", base_url=server.url, key_variable="OTHER_KEY"))
    server.play(["Hi."])
    try:
        await Asker(open_models({"OTHER_KEY": "other-key"}), "other:small")()
    finally:
        provider_manager.unregister("other")

    assert server.prompts[0].headers["authorization"] == "Bearer other-key"
    assert "private" not in str(server.prompts[0].headers)


async def test_a_local_server_is_not_sent_the_openai_key(server, open_models, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "private")
    server.play(["Hi."])

    await Asker(open_models({"OLLAMA_BASE_URL": f"{server.url}/v1"}), "ollama:small")()

    assert "private" not in str(server.prompts[0].headers)


async def test_gemini_is_given_a_stand_in_signature_for_another_models_call(server, open_models):
    environ = server.environment | {"GEMINI_API_KEY": "gemini-key", "GEMINI_BASE_URL": f"{server.url}/v1"}
    ask = Asker(open_models(environ), SPECS["chat"])
    server.play([Turn(calls=[Call("read")]), "Done."])

    await ask(Message.user("Go."), (await ask()).message, spec="gemini:flash")

    assert b"thought_signature" in server.prompts[1].raw


async def test_a_new_key_is_used_next_without_breaking_the_reply_under_way(server, tmp_path):
    config = Config.load(tmp_path, environ={"ANTHROPIC_BASE_URL": server.url})
    config.secrets.set("ANTHROPIC_API_KEY", "first-key")
    models, resume = Models(config), asyncio.Event()
    server.play([Turn("Slow reply.", pause=resume), "Quick."])
    model = await models.get()
    slow = asyncio.create_task(model.reply(HELLO, ignore))
    await server.received(1)

    config.secrets.set("ANTHROPIC_API_KEY", "second-key")
    await model.reply(HELLO, ignore)
    resume.set()

    assert (await slow).message.text == "Slow reply."
    assert [prompt.headers["authorization"] for prompt in server.prompts] == [
        "Bearer first-key",
        "Bearer second-key",
    ]
    await models.close()


async def test_a_provider_that_fails_to_open_is_reported_and_tried_again(open_models):
    attempts = []

    class Broken(Provider):
        name: str = "broken"

        @asynccontextmanager
        async def open(self, name, endpoint):
            attempts.append(name)
            raise OSError("no weights")
            yield

    provider_manager.register(Broken)
    try:
        models = open_models({})
        probes = [await models.probe("broken:small") for _ in range(2)]
    finally:
        provider_manager.unregister("broken")

    assert attempts == ["small", "small"]
    assert all(not probe.ok and "no weights" in probe.message for probe in probes)


async def test_a_probe_reports_and_never_raises(server, open_models):
    server.play(["OK", HttpError(401)])
    models = open_models(server.environment)

    probes = [await models.probe(), await models.probe(), await models.probe("deepseek:chat")]

    assert [(probe.ok, probe.kind) for probe in probes] == [
        (True, None),
        (False, "auth"),
        (False, "unconfigured"),
    ]


async def test_the_window_is_asked_of_the_server_once(api, open_models):
    async with ScriptedServer(context_window=8192) as server:
        model = await open_models(server.environment).get(SPECS[api])
        assert await model.context_window() == 8192

    assert await model.context_window() == 8192


async def test_without_the_servers_word_the_window_is_the_operators_the_tables_or_unknown(
    server, open_models
):
    models = open_models(server.environment, models={"context_windows": {"openai:mine": 4096}})

    mine, known, unknown = [
        await (await models.get(f"openai:{name}")).context_window() for name in ("mine", "gpt-5.4", "test")
    ]

    assert (mine, unknown) == (4096, None)
    assert known > 100_000


async def test_a_server_that_never_lists_its_models_fails_nothing(open_models, monkeypatch):
    monkeypatch.setattr(remote, "LOOKUP_TIMEOUT_S", 0.05)
    writers = []
    async with await asyncio.start_server(lambda _, writer: writers.append(writer), "127.0.0.1", 0) as mute:
        models = open_models({"OLLAMA_BASE_URL": f"http://127.0.0.1:{mute.sockets[0].getsockname()[1]}"})

        assert await (await models.get("ollama:small")).context_window() is None

        for writer in writers:
            writer.close()


async def probe_a_server_that_sends(answer, provider, open_models):
    """Return the outcome, and how many requests the server got. It never closes a connection first."""
    requests = []

    async def respond(reader, writer):
        with closing(writer), suppress(ConnectionError):
            requests.append(await reader.readuntil(b"\r\n\r\n"))
            writer.write(answer)
            await reader.read()

    async with await asyncio.start_server(respond, "127.0.0.1", 0) as proxy:
        url = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        models = open_models({f"{provider.upper()}_BASE_URL": url, f"{provider.upper()}_API_KEY": "any"})
        found = await models.probe(f"{provider}:m")
        await models.close()
    return found, len(requests)


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
async def test_a_status_line_that_is_not_utf8_is_a_passing_fault(provider, open_models):
    answer = b"HTTP/1.1 503 R\xe9essayez\r\nContent-Length: 0\r\n\r\n"

    found, _ = await probe_a_server_that_sends(answer, provider, open_models)

    assert found.kind == "transient"


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
async def test_a_redirect_is_not_followed(provider, open_models):
    answer = b"HTTP/1.1 307 Moved\r\nLocation: /elsewhere\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"

    found, requests = await probe_a_server_that_sends(answer, provider, open_models)

    assert (found.ok, requests) == (False, 1)


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
async def test_an_error_with_no_end_is_reported_from_its_beginning(provider, open_models):
    answer = b"HTTP/1.1 401 No\r\nContent-Length: 9000000000\r\n\r\n" + b"Bad key. " * 200_000

    found, _ = await probe_a_server_that_sends(answer, provider, open_models)

    assert found.kind == "auth" and "Bad key." in found.message


async def test_a_known_model_is_priced_and_its_cached_tokens_cost_less(server, open_models):
    ask = Asker(open_models(server.environment), "anthropic:claude-sonnet-4-6")
    fresh, cached = Usage(input_tokens=1000), Usage(input_tokens=1000, cache_read_tokens=900)
    server.play([Turn(usage=fresh), Turn(usage=cached)])

    assert (await ask()).usage.cost_usd > (await ask()).usage.cost_usd > 0


@pytest.mark.parametrize("input_tokens", [1_000, 900_000])
def test_our_sum_is_the_price_tables_own_for_every_model_in_it(input_tokens):
    counts = {
        "input_tokens": input_tokens,
        "output_tokens": 70,
        "cache_read_tokens": 300,
        "cache_write_tokens": 200,
    }
    prices = Prices(None, "")
    for provider in get_snapshot().providers:
        for model in provider.models:
            prices._entry = model
            expected = float(model.calc_price(genai_prices.Usage(**counts), provider).total_price)
            assert prices.add_cost(Usage(**counts)).cost_usd == pytest.approx(expected), model.id


async def test_a_model_newer_than_the_table_is_priced_like_its_predecessor(server, open_models):
    models = open_models(server.environment)
    server.play([Turn(usage=Usage(input_tokens=1000))] * 2)

    known, newer = [await Asker(models, f"anthropic:claude-sonnet-4-{minor}")() for minor in (6, 9)]

    assert newer.usage.cost_usd == known.usage.cost_usd > 0


async def test_an_operator_can_price_a_model_that_the_table_lacks(server, open_models):
    prices = {"openai:mine": {"input": 2, "output": 10, "cache_read": 0.5}}
    ask = Asker(open_models(server.environment, models={"prices": prices}), "openai:mine")
    server.play(
        [Turn(usage=Usage(input_tokens=3_000_000, cache_read_tokens=2_000_000, output_tokens=100_000))]
    )

    assert (await ask()).usage.cost_usd == 2 + 1 + 1


def test_usage_adds_up_and_an_unknown_cost_stays_unknown():
    assert Usage(input_tokens=1) + Usage(input_tokens=2) == Usage(input_tokens=3, cost_usd=None)
    assert (Usage(cost_usd=0.5) + Usage() + Usage(cost_usd=0.25)).cost_usd == 0.75


WARM_UP = """
import asyncio, sys, threading
from agentevolver.config import Config
from agentevolver.model import Models, provider_manager

async def main():
    loop, imported = asyncio.get_running_loop(), asyncio.Queue()

    def audit(event, arguments):
        if event == "import" and arguments[0] in ("anthropic.types", "openai.types", "genai_prices.types"):
            on_loop = threading.current_thread() is threading.main_thread()
            loop.call_soon_threadsafe(imported.put_nowait, (arguments[0], on_loop))

    heavy = {"anthropic", "openai", "httpx2", "genai_prices", "agentevolver.model.scripted"}
    assert heavy.isdisjoint(sys.modules)
    sys.addaudithook(audit)
    provider_manager.discover("agentevolver.model.default")
    models = Models(Config.load(sys.argv[1], environ={"OPENAI_API_KEY": "unused"}, model="openai:test"))
    await models.start()
    print(await imported.get(), await imported.get())
    await models.close()

asyncio.run(main())
"""


@pytest.mark.slow
def test_only_the_chosen_sdk_is_loaded_and_not_on_the_loop(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", WARM_UP, tmp_path], text=True)

    assert printed.strip() == "('openai.types', False) ('genai_prices.types', False)"


async def test_the_provider_recipes_work(server, open_models):
    for block in code_blocks("cookbook/provider.md"):
        exec(block, {"__name__": "recipe"})
    try:
        models = open_models({"ACME_API_KEY": "acme-key", "ACME_BASE_URL": f"{server.url}/v1"})
        server.play(["From Acme."])

        assert (await Asker(models, "acme:large")()).message.text == "From Acme."
        assert (await Asker(models, "echo:loud")()).message.text == "HELLO"
    finally:
        provider_manager.unregister("acme")
        provider_manager.unregister("echo")
