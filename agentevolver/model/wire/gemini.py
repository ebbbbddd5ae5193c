"""Gemini's own API, `streamGenerateContent`.

A thought signature is stored as Gemini's Chat Completions gives it, so a session can move between the two.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..types import (
    Image,
    Json,
    ModelError,
    Opaque,
    Part,
    Reply,
    Request,
    Stop,
    Text,
    Thinking,
    ToolCall,
    ToolSchema,
    Usage,
)
from .alternation import BETWEEN_REPLIES
from .failures import failure
from .gemini_schema import fit_schema
from .history import NO_IMAGE, Round, encode_history
from .options import gemini_thinking
from .reading import MAX_RAW_ARGUMENT_CHARS, StreamReader, count, make_reply, read_call
from .text import encode, fix_surrogates
from .wire_format import TargetModel, WireFormat, encode_body, encode_tools

_REFUSALS = ("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "ESCALATION")
_STOPS = {
    "STOP": Stop.END,
    "MALFORMED_FUNCTION_CALL": Stop.TOOL_USE,
    "MAX_TOKENS": Stop.MAX_TOKENS,
    "CONTINUATION": Stop.MAX_TOKENS,
} | dict.fromkeys(_REFUSALS, Stop.REFUSAL)
# A function's name must begin with a letter or an underscore. One more underscore can always be undone.
_ODD_NAME = re.compile(r"^(?=_*[0-9-])")
_ESCAPED_NAME = re.compile(r"^_(?=_*[0-9-])")


def build(request: Request, target: TargetModel) -> bytes:
    """Return the body of a request."""
    settings, extra = request.settings, dict(request.settings.extra)
    generation = {
        "maxOutputTokens": settings.max_tokens,
        "temperature": settings.temperature,
        "thinkingConfig": gemini_thinking(settings, target),
        **(extra.pop("generationConfig", None) or {}),
    }
    forbids_calls = request.tools and not request.may_call
    fields = {
        "model": target.name,
        "systemInstruction": {"parts": [{"text": request.system}]} if request.system.strip() else None,
        "generationConfig": {name: value for name, value in generation.items() if value is not None},
        "toolConfig": {"functionCallingConfig": {"mode": "NONE"}} if forbids_calls else None,
    }
    declarations = b",".join(encode_tools(request.tools, _write_tool))
    tools = [b'{"functionDeclarations":[%b]}' % declarations] if declarations else []
    contents = _answered(encode_history(request.messages, target, _write_round))
    return encode_body(fields | extra, {b"tools": tools, b"contents": contents})


def _write_tool(tool: ToolSchema, parameters: Json) -> Json:
    name = _ODD_NAME.sub("_", tool.name)
    return {"name": name, "description": tool.description, "parametersJsonSchema": fit_schema(parameters)}


def _from_user(parts: list[Json]) -> Json:
    """Its role comes last, and the model's first, so `_answered` need not parse a round to see who spoke."""
    return {"parts": parts, "role": "user"}


def _answered(runs: list[bytes]) -> list[bytes]:
    """Gemini refuses a turn of the model that another follows, or that ends the history."""
    go_on = encode(_from_user([{"text": BETWEEN_REPLIES["content"]}]))
    sent = []
    for run, following in zip(runs, [*runs[1:], b""], strict=True):
        sent.append(run)
        if not (run.endswith(b'"user"}') or following.startswith(b'{"parts"')):
            sent.append(go_on)
    return sent


def _write_round(turn: Round, target: TargetModel) -> Iterator[Json]:
    message = turn.message
    if message.role == "user":
        yield _from_user([_write_part(part) for part in message.parts])
        return
    if not (message.text or message.calls):
        return
    parts = [written for part in message.parts if (written := _write_part(part))]
    # Only the first of a reply's calls is signed, and Gemini refuses that one unsigned.
    if first_call := next((part for part in parts if "functionCall" in part), None):
        first_call |= _signature(target.foreign_call_fields) | first_call
    yield {"role": "model", "parts": parts}
    responses = [
        {
            "id": call.id,
            "name": _ODD_NAME.sub("_", call.name),
            "response": {"output" if result.success else "error": result.content},
        }
        for call, result in zip(message.calls, turn.results, strict=True)
    ]
    if responses:
        yield _from_user([{"functionResponse": response} for response in responses])
    # Only some models take pictures inside a response, and all take them from the user.
    if images := [image for result in turn.results for image in result.images]:
        yield _from_user([*map(_write_part, images)])


def _write_part(part: Part) -> Json:
    match part:
        case Text():
            return {"text": part.text, **_signature(part.issued)}
        case Thinking() if part.text or _signature(part.issued):
            return {"text": part.text, "thought": True, **_signature(part.issued)}
        case ToolCall():
            call = {"id": part.id, "name": _ODD_NAME.sub("_", part.name), "args": part.arguments}
            return {"functionCall": call, **_signature(part.issued)}
        case Image(media_type="image/gif"):
            return {"text": NO_IMAGE}
        case Image():
            return {"inlineData": {"mimeType": part.media_type, "data": part.data}}
        case Opaque() if signature := _signature(part.block):
            return {"text": "", **signature}
    return {}


def _signature(issued: Json | None) -> Json:
    match issued:
        case {"extra_content": {"google": {"thought_signature": signature}}}:
            return {"thoughtSignature": signature}
    return {}


@dataclass(slots=True)
class _Prose:
    is_thought: bool
    pieces: list[str]
    issued: Json

    def to_part(self) -> Part:
        text = fix_surrogates("".join(self.pieces))
        if not text:
            return Opaque(block=self.issued)
        return (Thinking if self.is_thought else Text)(text=text, issued=self.issued or None)


class Reader(StreamReader):
    """Reads a stream of responses. A call arrives whole."""

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[_Prose | ToolCall] = []
        self._stop: Stop | None = None
        self._detail: str | None = None

    def feed(self, event: Json) -> None:
        if event.get("error"):
            raise failure(event)
        self.usage = event.get("usageMetadata") or self.usage
        if blocked := (event.get("promptFeedback") or {}).get("blockReason"):
            self._stop, self._detail, self.complete = Stop.REFUSAL, fix_surrogates(blocked), True
        for candidate in (event.get("candidates") or [])[:1]:
            for part in (candidate.get("content") or {}).get("parts") or ():
                self._add(part)
            if reason := candidate.get("finishReason"):
                self._end(fix_surrogates(reason), fix_surrogates(candidate.get("finishMessage") or ""))

    def _add(self, part: Json) -> None:
        signature = part.get("thoughtSignature")
        issued = {"extra_content": {"google": {"thought_signature": signature}}} if signature else {}
        if call := part.get("functionCall"):
            name = _ESCAPED_NAME.sub("", call.get("name", ""))
            self._parts.append(read_call(call.get("id"), name, call.get("args"), issued))
            self.argument_chars += len(encode(call.get("args")))
            return
        text, is_thought = part.get("text") or "", bool(part.get("thought"))
        self.show("thinking" if is_thought else "text", text)
        match self._parts[-1:]:
            # A signature belongs to the very part that it came on, so a signed one joins no other.
            case [_Prose() as last] if last.is_thought == is_thought and not (last.issued or issued):
                last.pieces.append(text)
            case _ if text or issued:
                self._parts.append(_Prose(is_thought, [text], issued))

    def _end(self, reason: str, message: str) -> None:
        if reason == "MISSING_THOUGHT_SIGNATURE":
            raise ModelError("Gemini says that a thought signature is missing.", "replay")
        if reason in ("UNEXPECTED_TOOL_CALL", "MALFORMED_RESPONSE"):
            raise ModelError(f"The provider gave up in mid-reply ({reason}).", "transient")
        if reason == "MALFORMED_FUNCTION_CALL":
            # As a failed call, it lets the model see its mistake and try again.
            raw = message.removeprefix("Malformed function call: ")[:MAX_RAW_ARGUMENT_CHARS]
            error = "The call was malformed, or its arguments are not valid JSON."
            self._parts.append(ToolCall(id="", name="unnamed", arguments={}, error=error, raw=raw))
        self._stop, self.complete = _STOPS.get(reason), True
        self._detail = message or reason if self._stop in (None, Stop.REFUSAL) else None

    def finish(self, issuer: str) -> Reply:
        parts = [part.to_part() if isinstance(part, _Prose) else part for part in self._parts]
        return make_reply(issuer, parts, self._stop, self.used(), self._detail)

    def used(self) -> Usage:
        return Usage(
            input_tokens=count(self.usage, "promptTokenCount"),
            output_tokens=count(self.usage, "candidatesTokenCount") + count(self.usage, "thoughtsTokenCount"),
            cache_read_tokens=count(self.usage, "cachedContentTokenCount"),
        )


# The SDK has a method for each path, so these only say which model is meant.
GEMINI = WireFormat("google.genai", "", "{name}", build, Reader)
