"""Where services and models depart from the APIs. Each script refuses in the words that the real one uses."""

import asyncio
import json

import pytest

from agentevolver.model import (
    Call,
    HttpError,
    Image,
    Message,
    ModelError,
    ModelSettings,
    Stop,
    ToolResult,
    Turn,
    provider_manager,
)

from .conftest import Asker

SHOWN = {"type": "adaptive", "display": "summarized"}
NO_TOOLS = (
    "Function tools with reasoning_effort are not supported for gpt-6.2-sol in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
)


@pytest.fixture
def service(server, open_models):
    def service(spec):
        provider = provider_manager.get(spec.partition(":")[0])
        variables = {provider.key_variable: "its-own-key", provider.base_url_variable: f"{server.url}/v1"}
        return Asker(open_models(variables), spec)

    return service


def stream(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()


def budget(tokens):
    return {"type": "enabled", "budget_tokens": tokens, "display": "summarized"}


def claude(types, efforts="low medium high xhigh max"):
    def script(prompt):
        kind = prompt.body.get("thinking", {}).get("type")
        effort = prompt.body.get("output_config", {}).get("effort")
        if kind and kind not in types.split():
            if kind == "adaptive":
                return HttpError(400, "adaptive thinking is not supported on this model")
            if kind == "disabled" and "between_tools" in types:
                advice = 'send "thinking": {"type": "between_tools"} instead of {"type": "disabled"}.'
                return HttpError(400, f"To turn thinking off on this model, {advice}")
            return HttpError(400, f'"thinking.type.{kind}" is not supported for this model.')
        if effort and not efforts:
            return HttpError(400, "This model does not support the effort parameter.")
        if effort and effort not in efforts.split():
            return HttpError(400, f"This model does not support effort level '{effort}'.")
        return "Hi."

    return script


SONNET = claude("adaptive between_tools")
OPUS = claude("adaptive")
OLD = claude("enabled disabled", efforts="")


@pytest.mark.parametrize(
    ("name", "script", "settings", "thinking", "effort", "refusals"),
    [
        ("claude-sonnet-5-6", SONNET, {}, SHOWN, None, 0),
        ("claude-sonnet-5-6", SONNET, {"thinking": 4096}, SHOWN, None, 0),
        ("claude-sonnet-5-6", SONNET, {"thinking": False}, {"type": "between_tools"}, None, 0),
        ("alias", SONNET, {"thinking": False, "effort": "max"}, {"type": "between_tools"}, "high", 1),
        ("alias", OPUS, {"thinking": False}, SHOWN, "low", 2),
        ("alias", OPUS, {"thinking": 2000}, SHOWN, None, 1),
        ("alias", claude("adaptive", "low medium high"), {"effort": "max"}, None, "high", 2),
        ("claude-haiku-4-5", OLD, {}, None, None, 0),
        ("claude-haiku-4-5", OLD, {"thinking": 2000}, budget(2000), None, 0),
        ("claude-haiku-4-5", OLD, {"thinking": True, "effort": "high"}, budget(4096), None, 2),
        ("claude-haiku-4-5", OLD, {"thinking": True, "max_tokens": 500}, None, None, 1),
    ],
)
async def test_claude_is_sent_the_nearest_thinking_that_it_takes(
    name, script, settings, thinking, effort, refusals, server, open_models
):
    ask = Asker(open_models(server.environment), f"anthropic:{name}")
    server.play(script)

    for _ in range(2):
        assert (await ask(settings=ModelSettings(**settings))).message.text == "Hi."

    body = server.prompts[-1].body
    assert (body.get("thinking"), body.get("output_config", {}).get("effort")) == (thinking, effort)
    assert len(server.prompts) == 2 + refusals


def always_reasons(prompt):
    effort = prompt.body.get("reasoning", {}).get("effort") or prompt.body.get("reasoning_effort")
    if effort not in ("none", "minimal"):
        return Turn(effort)
    if prompt.api == "chat":
        return HttpError(
            400, f"Unsupported value: 'reasoning_effort' does not support '{effort}' with this model."
        )
    return HttpError(400, f"Unsupported value: '{effort}' is not supported with the '{prompt.model}' model.")


@pytest.mark.parametrize("spec", ["openai:gpt-6.2-sol", "openai:alias", "openai-chat:alias"])
async def test_a_model_that_must_reason_does_the_least_for_requests_made_together(spec, server, service):
    ask = service(spec)
    server.play(always_reasons)

    replies = await asyncio.gather(
        ask(settings=ModelSettings(thinking=False)), ask(settings=ModelSettings(effort="none"))
    )

    assert [reply.message.text for reply in replies] == ["low", "low"]
    assert (len(server.prompts) == 2) == ("sol" in spec)


async def test_a_refused_value_that_was_given_as_it_is_fails_once(server, service):
    server.play(always_reasons)

    with pytest.raises(ModelError, match="does not support 'none'"):
        await service("openai-chat:alias")(settings=ModelSettings(extra={"reasoning_effort": "none"}))

    assert len(server.prompts) == 1


async def test_openai_is_asked_to_show_its_thinking_unless_the_organisation_may_not(server, service):
    unverified = HttpError(400, "Your organization must be verified to generate reasoning summaries.")
    server.play(lambda prompt: unverified if "reasoning" in prompt.body else "Hi.")

    assert (await service("openai:gpt-6.2-sol")()).message.text == "Hi."
    assert [prompt.body.get("reasoning") for prompt in server.prompts] == [{"summary": "auto"}, None]


async def test_the_probe_fails_for_a_model_that_takes_no_tools_and_says_what_to_choose(server, open_models):
    def script(prompt):
        refuses = prompt.api == "chat" and prompt.tools and prompt.model == "gpt-6.2-sol"
        return HttpError(400, NO_TOOLS) if refuses else Turn(calls=[Call("note")])

    models = open_models(server.environment)
    server.play(script)

    probe = await models.probe("openai-chat:gpt-6.2-sol")

    assert not probe.ok
    assert "choose openai:gpt-6.2-sol" in probe.message
    for name in ("openai", "openai-chat"):
        assert (await models.probe(f"{name}:{provider_manager.get(name).default_model}")).ok


async def test_deepseek_gets_reasoning_on_every_reply_and_no_other_provider_does(server, service):
    def script(prompt):
        replies = [each for each in prompt.body["messages"] if each["role"] == "assistant"]
        if prompt.model == "deepseek-v4-pro" and not all(each.get("reasoning_content") for each in replies):
            return HttpError(
                400, "The reasoning_content in the thinking mode must be passed back to the API."
            )
        return Turn(calls=[Call("look")], thinking=f"Thought by {prompt.model}.")

    server.play(script)
    history = [Message.user("Look.")]
    picture = Image(media_type="image/png", data="AAAA")
    for spec, images in [("nvidia:other", ()), ("deepseek:deepseek-v4-pro", (picture,))]:
        reply = (await service(spec)(*history)).message
        result = ToolResult(
            call_id=reply.calls[0].id, name="look", content="Seen.", success=True, images=images
        )
        history += [reply, Message(role="tool", parts=(result,)), Message.user("Again.")]

    assert (await service("deepseek:deepseek-v4-pro")(*history)).stop is Stop.TOOL_USE
    await service("zhipu:third")(*history)

    sent = [
        each["reasoning_content"]
        for each in server.prompts[-2].body["messages"]
        if each["role"] == "assistant"
    ]
    assert sent == [" ", " ", "Thought by deepseek-v4-pro.", " "]
    assert "reasoning_content" not in str(server.prompts[-1].body)


@pytest.mark.parametrize("name", ["gemini-2.5-flash", "models/gemini-2.5-flash"])
async def test_geminis_thinking_is_counted_and_priced_as_output(name, server, service):
    usage = {"prompt_tokens": 35, "completion_tokens": 12, "total_tokens": 109}
    server.play(
        [stream({"choices": [{"delta": {"content": "Hi."}, "finish_reason": "stop"}], "usage": usage})]
    )

    used = (await service(f"gemini:{name}")()).usage

    assert (used.input_tokens, used.output_tokens) == (35, 74)
    assert used.cost_usd == pytest.approx((35 * 0.3 + 74 * 2.5) / 1e6)


@pytest.mark.parametrize(("delay", "wait_s"), [("17s", 17), ("0.5s", 0.5), ("soon", None), (3, None)])
async def test_geminis_wait_is_read_from_the_body(delay, wait_s, server, service):
    details = [{"violations": []}, {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
    server.play([stream({"error": {"code": 429, "message": "Slow down.", "details": details}})])

    with pytest.raises(ModelError) as raised:
        await service("gemini:gemini-2.5-flash")()

    assert (raised.value.kind, raised.value.retry_after_s) == ("transient", wait_s)


@pytest.mark.parametrize(
    ("name", "asked"),
    [
        ("anthropic/claude-sonnet-5.6", True),
        ("~anthropic/claude-sonnet-latest", True),
        ("openai/gpt-5.5", False),
    ],
)
async def test_openrouter_is_asked_to_cache_for_claude(name, asked, server, service):
    server.play(["Hi."])

    await service(f"openrouter:{name}")()

    assert server.prompts[0].body.get("cache_control") == ({"type": "ephemeral"} if asked else None)


@pytest.mark.parametrize(
    "raw",
    ["Bad schema.", '{"message": "Bad schema."}', '{"type": "error", "error": {"message": "Bad schema."}}'],
)
async def test_openrouters_error_names_its_cause(raw, server, service):
    error = {"message": "Provider returned error", "code": 400, "metadata": {"raw": raw}}
    server.play([stream({"error": error})])

    with pytest.raises(ModelError, match=r"HTTP 400: Provider returned error: Bad schema\.$"):
        await service("openrouter:vendor/model")()
