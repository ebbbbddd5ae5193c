"""Gemini's own API on loopback, beside the three that `ScriptedServer` speaks.

It answers with a 400 where Google's reference, or the service's recorded errors, say that Google would.
"""

import base64
import json
import re
import secrets
from functools import cached_property

from agentevolver.model import HttpError, Prompt, ScriptedServer, Stop, ToolSchema
from agentevolver.model.scripted.server import _send, _send_json
from agentevolver.model.scripted.streams import ReplyEvents, _pieces

KEY = "scripted-gemini-key"
STAND_IN = "skip_thought_signature_validator"
_PATH = re.compile(r"/v1beta/models/([\w.-]+)(:streamGenerateContent\?alt=sse)?")
_FIELDS = {"contents", "systemInstruction", "tools", "toolConfig", "generationConfig", "safetySettings"}
_KEYWORDS = {"type", "format", "title", "description", "enum", "items", "prefixItems", "minItems", "maxItems"}
_KEYWORDS |= {"minimum", "maximum", "anyOf", "oneOf", "properties", "additionalProperties", "required"}
_NAME = re.compile(r"[a-zA-Z_][\w.:-]{0,127}", re.ASCII)
_REASONS = {Stop.MAX_TOKENS: "MAX_TOKENS", Stop.REFUSAL: "SAFETY"}


class GeminiPrompt(Prompt):
    @property
    def model(self):
        return self.headers[":model"]

    @property
    def system(self):
        return "".join(part["text"] for part in self.body.get("systemInstruction", {}).get("parts", ()))

    @cached_property
    def tools(self):
        return {
            each["name"]: ToolSchema(
                name=each["name"], description=each["description"], parameters=each["parametersJsonSchema"]
            )
            for tool in self.body.get("tools", ())
            for each in tool["functionDeclarations"]
        }

    @property
    def entries(self):
        """The contents in the Messages API's shape, which `Prompt` can read."""
        roles = {"model": "assistant", "user": "user"}
        return [
            {"role": roles[content["role"]], "content": [*map(_as_block, content["parts"])]}
            for content in self.body["contents"]
        ]


def _as_block(part):
    match part:
        case {"thought": True}:
            return {"thinking": part["text"]}
        case {"functionCall": call}:
            return {"type": "tool_use", "id": call["id"], "name": call["name"], "input": call["args"]}
        case {"functionResponse": {"id": call_id, "response": response}}:
            [(key, content)] = response.items()
            return {
                "type": "tool_result",
                "tool_use_id": call_id,
                "content": content,
                "is_error": key == "error",
            }
        case {"inlineData": image}:
            return {"source": {"media_type": image["mimeType"], "data": image["data"]}}
    return part


class GeminiServer(ScriptedServer):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.signatures = {}
        """Those that it has issued, each with its model."""

    @property
    def environment(self):
        return super().environment | {"GEMINI_BASE_URL": f"{self.url}/v1beta", "GEMINI_API_KEY": KEY}

    async def _respond(self, writer, target, headers, body):
        if not (path := _PATH.fullmatch(target)):
            return await super()._respond(writer, target, headers, body)
        if headers.get("x-goog-api-key") != KEY:
            return _refuse(writer, HttpError(400, "API key not valid. Please pass a valid API key."))
        if not path[2]:
            return _send_json(
                writer, 200, {"name": f"models/{path[1]}", "inputTokenLimit": self._context_window}
            )
        prompt = GeminiPrompt("gemini", headers | {":model": path[1]}, body)
        try:
            check_gemini_request(prompt.body, {each for each, by in self.signatures.items() if by == path[1]})
        except (AssertionError, ValueError) as error:
            return _refuse(writer, HttpError(400, str(error)))
        if isinstance(line := await self._ask(prompt), HttpError):
            return _refuse(writer, line)
        return await _send(writer, lambda turn: self._events(turn, prompt.model), line)

    def _events(self, turn, model):
        stream = ReplyEvents(event(error={"code": 503, "message": "Overloaded.", "status": "UNAVAILABLE"}))
        for text, marks in ((turn.thinking, {"thought": True}), (turn.text, {})):
            for piece in _pieces(text, turn.chunks):
                stream.add_delta(chunk({"text": piece, **marks}))
        # Its first characters differ between the two alphabets of base64.
        signature = base64.b64encode(b"\xfb\xff\xfe" + secrets.token_bytes(16)).decode()
        self.signatures[signature] = model
        parts, ending = [], {"finishReason": _REASONS.get(turn.ending, "STOP")}
        for call in turn.calls:
            try:
                arguments = (
                    json.loads(call.arguments or "{}") if isinstance(call.arguments, str) else call.arguments
                )
                parts.append({"functionCall": {"name": call.name, "args": arguments}})
            except ValueError:
                if turn.stop is None:
                    message = f"Malformed function call: {call.arguments}"
                    ending = {"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": message}
        parts = parts or [{"text": ""}]
        parts[0]["thoughtSignature"] = signature
        stream.add(chunk(*parts))
        thoughts = turn.usage.output_tokens // 2
        usage = {
            "promptTokenCount": turn.usage.input_tokens,
            "cachedContentTokenCount": turn.usage.cache_read_tokens,
            "candidatesTokenCount": turn.usage.output_tokens - thoughts,
            "thoughtsTokenCount": thoughts,
        }
        stream.closing.append(event(candidates=[ending], usageMetadata=usage))
        return stream


def event(**fields):
    return b"data: %b\r\n\r\n" % json.dumps(fields).encode()


def chunk(*parts, **candidate):
    return event(candidates=[{"content": {"role": "model", "parts": parts}, **candidate}])


def _refuse(writer, refusal):
    error = {"code": refusal.status, "message": refusal.message, "status": refusal.code or "INVALID_ARGUMENT"}
    if refusal.retry_after_s is not None:
        error["details"] = [{"retryDelay": f"{refusal.retry_after_s:g}s"}]
    _send_json(writer, refusal.status, {"error": error})


def check_gemini_request(body, signatures=()):
    """Raise for a body that Gemini would refuse. Google's own types say which fields exist."""
    from google.genai import types

    assert body.keys() <= _FIELDS, f"Unknown name in {sorted(body)}: Cannot find field."
    config = types.GenerationConfig.model_validate(body.get("generationConfig", {})).thinking_config
    assert not config or None in (config.thinking_budget, config.thinking_level), "Set only one of the two."
    assert "tools" in body or "toolConfig" not in body, "Function calling config is set without declarations."
    for tool in body.get("tools", ()):
        for declaration in types.Tool.model_validate(tool).function_declarations:
            assert _NAME.fullmatch(declaration.name), "Invalid function name."
            assert declaration.parameters_json_schema["type"] == "object"
            _check_schema(declaration.parameters_json_schema)
    owed, last_role = [], None
    for content in body["contents"]:
        types.Content.model_validate_json(json.dumps(content))
        parts, role = content["parts"], content["role"]
        assert parts, "contents.parts must not be empty."
        calls = [part for part in parts if "functionCall" in part]
        responses = [part["functionResponse"] for part in parts if "functionResponse" in part]
        assert [(each.get("id"), each["name"]) for each in responses] == owed, "Responses do not match calls."
        assert not responses or (role, len(responses)) == ("user", len(parts)), "A mixed response turn."
        assert not calls or (last_role, role) == ("user", "model"), "A call turn must follow a user turn."
        assert not calls or "thoughtSignature" in calls[0], "Function call is missing a thought_signature."
        for part in parts:
            _check_part(part, signatures)
        owed, last_role = (
            [(each["functionCall"].get("id"), each["functionCall"]["name"]) for each in calls],
            role,
        )
    assert last_role == "user", "Requests ending with a model turn are not supported."


def _check_part(part, signatures):
    assert part.get("thoughtSignature", STAND_IN) in (STAND_IN, *signatures), "Corrupted thought signature."
    assert part.get("text", True) or "thoughtSignature" in part, "An empty text parameter."
    if image := part.get("inlineData"):
        assert image["mimeType"] in ("image/png", "image/jpeg", "image/webp"), "Unsupported MIME type."


def _check_schema(schema):
    assert schema.keys() <= _KEYWORDS, f"Unknown name in {sorted(schema)}: Cannot find field."
    assert schema.get("type") != "array" or isinstance(schema.get("items"), dict), "items: missing field."
    assert set(schema.get("required", ())) <= schema.get("properties", {}).keys(), "property is not defined."
    assert all(type(each) in (str, int, float) and each != "" for each in schema.get("enum", ())), "Bad enum."
    inner = [*schema.get("properties", {}).values(), schema.get("items"), schema.get("additionalProperties")]
    for each in (*inner, *schema.get("anyOf", ()), *schema.get("prefixItems", ())):
        if isinstance(each, dict):
            _check_schema(each)
