"""What is Gemini's alone. Its own API also takes part in `test_conformance.py`."""

import gzip
import importlib.metadata
import json

import pytest

from agentevolver.model import Call, HttpError, Image, Message, ModelSettings, Stop, ToolSchema, Turn
from agentevolver.model.default.gemini import Gemini, own_api_at
from agentevolver.model.wire.gemini_schema import fit_schema
from tests.support.docs import code_blocks
from tests.support.gateway import run_task, serving
from tests.support.gemini import KEY, STAND_IN, GeminiServer, chunk, event

from .conftest import Asker
from .test_conformance import answer, failure_of

SPEC = "gemini:gemini-3-flash"
HELLO = Message.user("Hello")


@pytest.fixture
async def server():
    async with GeminiServer(context_window=777_000) as server:
        yield server


@pytest.fixture
def ask(server, open_models):
    return Asker(open_models(server.environment), SPEC)


def model_parts(prompt):
    return [content["parts"] for content in prompt.body["contents"] if content["role"] == "model"]


@pytest.mark.slow
async def test_an_agent_with_the_built_in_tools_does_a_task(server, tmp_path):
    server.play(
        [Turn(calls=[Call("remember", {"fact": "Prefers tea"})], thinking="Worth keeping."), "Noted."]
    )
    [settings] = code_blocks("docs/models.md", "dotenv")
    (tmp_path / ".env").write_text(settings.replace("paste-your-key-here", KEY))

    async with serving(tmp_path, environ={"GEMINI_BASE_URL": f"{server.url}/v1beta"}) as served:
        events = await run_task(served.client, (await served.client.call("session.create"))["session_id"])

    assert events[-1].type == "task.completed"
    assert server.prompts[1].results[0].success
    assert model_parts(server.prompts[1])[0][1]["thoughtSignature"] in server.signatures


async def test_each_signature_goes_back_on_its_own_part_and_other_calls_get_a_stand_in(ask, server):
    server.signatures = dict.fromkeys(["b25l", "dHdv"], "gemini-3-flash")
    parts = [
        {"text": "A", "thoughtSignature": "b25l"},
        {"text": "BC"},
        {"text": "", "thoughtSignature": "dHdv"},
    ]
    stream = b"".join(map(chunk, [parts[0], {"text": "B"}, {"text": "C"}, parts[2]]))
    server.play([stream + chunk(finishReason="STOP"), Turn(calls=[Call("a"), Call("b")]), "Done."])

    words, calls = (await ask()).message, (await ask(spec="anthropic:test")).message
    await ask(HELLO, words, calls, answer(calls))

    own, foreign = model_parts(server.prompts[2])
    assert (words.text, own) == ("ABC", parts)
    assert [part.get("thoughtSignature") for part in foreign] == [STAND_IN, None]


async def test_a_stored_session_moves_between_the_two_apis_with_its_signatures(ask, server, open_models):
    on_chat = Asker(open_models(server.environment | {"GEMINI_BASE_URL": f"{server.url}/v1"}), SPEC)
    server.signatures = {"b2xk": "gemini-3-flash"}
    call = {"id": "1", "function": {"name": "read", "arguments": "{}"}}
    call["extra_content"] = {"google": {"thought_signature": "b2xk"}}
    old = event(choices=[{"delta": {"tool_calls": [call]}, "finish_reason": "stop"}])
    server.play([old, Turn(calls=[Call("read")], thinking="Again."), "Done."])

    history = [HELLO]
    for asker in (on_chat, ask, on_chat):
        message = Message.model_validate_json((await asker(*history)).message.model_dump_json())
        history += [message, answer(message)]

    assert model_parts(server.prompts[1])[0][0]["thoughtSignature"] == "b2xk"
    sent = [call for entry in server.prompts[2].entries for call in entry.get("tool_calls", ())]
    assert [call["extra_content"]["google"]["thought_signature"] for call in sent] == [*server.signatures]


@pytest.mark.parametrize(
    ("address", "root"),
    [
        (Gemini().base_url, "https://generativelanguage.googleapis.com/"),
        (Gemini().base_url + "/", "https://generativelanguage.googleapis.com/"),
        ("https://proxy.example.com/google/v1beta/", "https://proxy.example.com/google/"),
        ("https://proxy.example.com/v1beta/openai", None),
        ("https://proxy.example.com/v1", None),
    ],
)
def test_which_addresses_are_taken_for_geminis_own_api(address, root):
    assert own_api_at(address) == root


@pytest.mark.parametrize("why", ["no extra", "old sdk", "extra", "name", "proxy"])
async def test_what_worked_on_chat_completions_still_goes_there(why, ask, server, monkeypatch):
    respond, version, asked = server._respond, importlib.metadata.version, []

    async def respond_as_a_proxy(writer, target, *request):
        asked.append(target)
        await respond(
            writer, "/v1/chat/completions" if target == "/v1beta/chat/completions" else "/", *request
        )

    def installed(name):
        if name == "google-genai" and why in ("no extra", "old sdk"):
            return "1.0" if why == "old sdk" else version("not-installed")
        return version(name)

    monkeypatch.setattr(server, "_respond", respond_as_a_proxy)
    monkeypatch.setattr(importlib.metadata, "version", installed)
    settings = ModelSettings(extra={"extra_body": {"google": {}}} if why == "extra" else {})
    server.play(["Hi.", "Hi."])

    for _ in range(2):
        reply = await ask(spec="gemini:google/flash" if why == "name" else SPEC, settings=settings)

    assert reply.message.text == "Hi."
    assert asked[why == "proxy" :] == ["/v1beta/chat/completions"] * 2


async def test_the_sdks_variables_change_neither_key_nor_address(ask, server, monkeypatch):
    for name in ("GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_API_VERSION"):
        monkeypatch.setenv(name, "true")
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", f"{server.url}/elsewhere")
    monkeypatch.setenv("GOOGLE_GENAI_CLIENT_MODE", "replay")
    server.play(["Hi."])

    assert (await ask(spec="gemini:models/gemini-2.5-flash")).usage.cost_usd > 0
    assert "google-genai-sdk" in server.prompts[0].headers["user-agent"]
    assert await ask.models.context_window("gemini:models/gemini-2.5-flash") == 777_000


async def test_a_compressed_stream_is_read_and_a_redirect_is_not_followed(ask, server, monkeypatch):
    answers = [
        (b"200 OK\r\nContent-Encoding: gzip", gzip.compress(chunk({"text": "Hi."}, finishReason="STOP"))),
        (b"307 Moved\r\nLocation: %b/elsewhere" % server.url.encode(), b""),
        (b"200 OK", chunk({"text": "Followed."}, finishReason="STOP")),
    ]

    async def respond(writer, *_):
        head, body = answers.pop(0)
        writer.write(b"HTTP/1.1 %b\r\nContent-Length: %d\r\n\r\n%b" % (head, len(body), body))

    monkeypatch.setattr(server, "_respond", respond)

    assert (await ask()).message.text == "Hi."
    assert "HTTP 307" in (await failure_of(ask())).message


async def test_thinking_is_fitted_to_what_each_model_takes(ask, server):
    def script(prompt):
        config = prompt.body["generationConfig"].get("thinkingConfig", {})
        if config and "gemma" in prompt.model:
            return HttpError(400, "Thinking is not supported for this model.")
        if "pro" in prompt.model and config.get("thinkingBudget") == 0:
            return HttpError(400, "Budget 0 is invalid. This model only works in thinking mode.")
        if "pro" in prompt.model and config.get("thinkingLevel") == "MINIMAL":
            return HttpError(400, "Thinking level MINIMAL is not supported for this model.")
        return "Hi."

    server.play(script)
    shown = {"includeThoughts": True}
    for model, settings, expected in [
        ("gemini-3-pro", {}, shown),
        ("gemini-3-pro", {"effort": "max"}, shown | {"thinkingLevel": "HIGH"}),
        ("gemini-3-pro", {"thinking": 2048, "effort": "low"}, shown | {"thinkingBudget": 2048}),
        ("gemini-3-pro", {"thinking": False}, {"thinkingLevel": "LOW"}),
        ("gemini-2.5-pro", {"effort": "medium"}, shown | {"thinkingBudget": 8192}),
        ("gemini-2.5-pro", {"thinking": False}, {"thinkingBudget": 512}),
        ("gemma-3", {"thinking": True}, None),
    ]:
        await ask(spec=f"gemini:{model}", settings=ModelSettings(**settings))
        assert server.prompts[-1].body["generationConfig"].get("thinkingConfig") == expected


async def test_schemas_names_and_images_that_gemini_refuses_are_fitted(ask, server):
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}}, "required": ["next", "id"]}
    parameters = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"Node": node},
        "properties": {
            "tree": {"$ref": "#/$defs/Node", "description": "The root."},
            "pattern": {"type": "string", "pattern": "^a", "description": "A word."},
            "mode": {"oneOf": [{"const": "fast"}, {"enum": ["", True]}]},
            "tags": {"allOf": [{"type": "array"}, {"maxItems": 3}]},
        },
    }
    tools = [ToolSchema(name=name, description="Walk.", parameters=parameters) for name in ("3d", "_3d")]
    server.play(lambda prompt: Turn(calls=[Call(name) for name in prompt.tools]))

    reply = await ask(Message.user("Go.", Image(media_type="image/gif", data="R0lG")), tools=tools)
    await ask(HELLO, reply.message, answer(reply.message), tools=tools, may_call=False)

    assert [call.name for call in reply.message.calls] == ["3d", "_3d"]
    assert server.prompts[1].body["toolConfig"] == {"functionCallingConfig": {"mode": "NONE"}}
    assert server.prompts[0].tools["_3d"].parameters["properties"] == {
        "tree": node | {"description": "The root.", "properties": {"next": {"type": "object"}, "id": {}}},
        "pattern": {"type": "string", "description": 'A word. {"pattern":"^a"}'},
        "mode": {"anyOf": [{"enum": ["fast"]}, {"description": '{"enum":["",true]}'}]},
        "tags": {"type": "array", "items": {}, "maxItems": 3},
    }


def test_references_that_multiply_give_a_schema_of_bounded_size():
    levels = {str(n): {"anyOf": [{"$ref": f"#/$defs/{n + 1}"}] * 10} for n in range(50)}

    assert len(json.dumps(fit_schema({"$ref": "#/$defs/0", "$defs": levels}))) < 200_000


async def test_geminis_own_ways_to_end_a_reply(ask, server):
    reasons = ["RECITATION", "A_NEW_REASON", "MISSING_THOUGHT_SIGNATURE", "MALFORMED_RESPONSE"]
    call = {"functionCall": {"name": "write"}}
    server.play(
        [event(promptFeedback={"blockReason": "SAFETY"}), *(chunk(call, finishReason=r) for r in reasons)]
    )

    replies = [await ask() for _ in range(3)]

    assert [(reply.stop, reply.detail) for reply in replies] == [
        (Stop.REFUSAL, "SAFETY"),
        (Stop.REFUSAL, "RECITATION"),
        (Stop.MAX_TOKENS, "A_NEW_REASON"),
    ]
    assert [(await failure_of(ask())).kind for _ in range(2)] == ["replay", "transient"]


async def test_a_signature_that_is_refused_is_cured_by_the_portable_history(ask, server):
    server.play([Turn(calls=[Call("read")]), "Done."])
    message = (await ask()).message
    server.signatures.clear()

    assert (await failure_of(ask(HELLO, message, answer(message)))).kind == "replay"
    assert (await ask(HELLO, message.portable(), answer(message))).message.text == "Done."
