"""Chat Completions, as OpenAI defines it and as compatible servers bend it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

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
from .alternation import AFTER_RESULTS, alternating
from .failures import failure
from .history import Round, data_url, encode_history, result_text
from .options import openai_effort
from .reading import (
    StreamReader,
    make_reply,
    openai_usage,
    other_fields,
    read_call,
    spans_to_text,
    text_to_spans,
)
from .text import encode, fix_surrogates
from .wire_format import TargetModel, encode_body, encode_tools

_THINKING_FIELDS = ("reasoning_content", "reasoning")
_FAILED = ("error", "network_error", "insufficient_system_resource", "abort")
_STOPS = {
    "stop": Stop.END,
    "eos": Stop.END,
    "eos_token": Stop.END,
    "tool_calls": Stop.TOOL_USE,
    "function_call": Stop.TOOL_USE,
    "length": Stop.MAX_TOKENS,
    "model_context_window_exceeded": Stop.CONTEXT_FULL,
    "content_filter": Stop.REFUSAL,
    "sensitive": Stop.REFUSAL,
}


def build(request: Request, target: TargetModel) -> bytes:
    """Return the body of a request."""
    settings = request.settings
    fields = {
        "model": target.name,
        "stream": True,
        "stream_options": {"include_usage": True},
        target.max_tokens_field: settings.max_tokens,
        "reasoning_effort": openai_effort(settings, target),
        "tool_choice": None if request.may_call else "none",
        "temperature": settings.temperature,
        **(target.request_fields or {}),
    }
    rounds = encode_history(request.messages, target, _write_round)
    messages = alternating(
        rounds, request.messages[0].memo() if request.messages else {}, _after_results(target)
    )
    if request.system.strip():
        messages = [encode({"role": "system", "content": request.system}), *messages]
    tools = encode_tools(request.tools, _write_tool)
    return encode_body(fields | settings.extra, {b"tools": tools, b"messages": messages})


def _after_results(target: TargetModel) -> Json:
    return AFTER_RESULTS | (target.assistant_fields or {})


def _write_tool(tool: ToolSchema, parameters: Json) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}


def _write_round(turn: Round, target: TargetModel) -> Iterator[Json]:
    message = turn.message
    if message.role == "user":
        said = [part for part in message.parts if isinstance(part, Text | Image)]
        texts = [part.text for part in said if isinstance(part, Text)]
        # Servers for text-only models often take a string and nothing else.
        yield {
            "role": "user",
            "content": "\n\n".join(texts) if len(texts) == len(said) else _write_content(said),
        }
        return

    if not (message.text or message.calls):
        return
    entry: Json = {"role": "assistant", "content": message.text or None, **(target.assistant_fields or {})}
    stand_in = None if message.issuer == target.id else target.foreign_call_fields
    for part in message.parts:
        match part:
            case Thinking():
                entry |= _write_thinking(part)
            case Opaque():
                entry |= part.block
            case ToolCall():
                function = {"name": part.name, "arguments": encode(part.arguments).decode()}
                call = {"id": part.id, "type": "function", "function": function}
                entry.setdefault("tool_calls", []).append(call | (part.issued or stand_in or {}))
    yield entry
    for result in turn.results:
        yield {"role": "tool", "tool_call_id": result.call_id, "content": result_text(result)}
    # A tool message holds only text, so its pictures follow as the user's.
    if images := [image for result in turn.results for image in result.images]:
        yield _after_results(target)
        yield {"role": "user", "content": _write_content([*images])}


def _write_content(parts: list[Text | Image]) -> list[Json]:
    return [
        {"type": "text", "text": part.text}
        if isinstance(part, Text)
        else {"type": "image_url", "image_url": {"url": data_url(part)}}
        for part in parts
    ]


def _write_thinking(part: Thinking) -> Json:
    issued = part.issued or {}
    fields: Json = dict.fromkeys(issued.get("fields", ()), part.text)
    if "details" in issued:
        fields["reasoning_details"] = spans_to_text(issued["details"], part.text)
    return fields


@dataclass(slots=True)
class _Call:
    id: str | None
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    issued: Json = field(default_factory=dict)

    def to_part(self) -> ToolCall:
        return read_call(self.id, self.name, "".join(self.pieces), self.issued)

    def is_whole(self) -> bool:
        closed = bool(self.name and self.pieces) and self.pieces[-1].rstrip().endswith("}")
        return closed and self.to_part().error is None


class Reader(StreamReader):
    """Reads a stream of chunks."""

    def __init__(self) -> None:
        super().__init__()
        self._text: list[str] = []
        self._refusal: list[str] = []
        self._thinking: list[str] = []
        self._thinking_fields: set[str] = set()
        self._details: list[Json] = []
        self._issued: Json = {}
        self._calls: list[_Call] = []
        self._by_index: dict[int | None, _Call] = {}
        self._reason = ""

    def feed(self, event: Json) -> None:
        if event.get("error") or event.get("object") == "error":
            raise failure(event)
        self.usage = event.get("usage") or self.usage
        if not (choices := event.get("choices")):
            return
        choice = choices[0]
        delta = choice.get("delta") or choice.get("message") or {}
        text = delta.pop("content", None)
        if delta:
            self._read_beyond_text(delta)
        if text:
            if not isinstance(text, str):
                text = "".join(block.get("text", "") for block in text)
            self._text.append(text)
            self.show("text", text)
        if reason := choice.get("finish_reason"):
            if reason in _FAILED:
                raise failure(choice["error"]) if choice.get("error") else _gave_up(reason)
            # A closing chunk may say "stop" again; it must not hide an earlier cut.
            if not self.complete or _STOPS.get(self._reason) in (Stop.END, Stop.TOOL_USE):
                self._reason = reason.lower()
            self.complete = True

    def _read_beyond_text(self, delta: Json) -> None:
        if fields := [name for name in _THINKING_FIELDS if isinstance(delta.get(name), str)]:
            thinking = max((delta[name] for name in fields), key=len)
            self._thinking_fields.update(fields)
            self._thinking.append(thinking)
            self.show("thinking", thinking)
        for detail in delta.get("reasoning_details") or ():
            self._add_detail(detail)
        for fragment in delta.get("tool_calls") or ():
            self._add_to_call(fragment)
        if function := delta.get("function_call"):
            self._add_to_call({"function": function})
        if refusal := delta.get("refusal"):
            self._refusal.append(refusal)
        if extra := delta.get("extra_content"):
            self._issued["extra_content"] = extra

    def _add_detail(self, detail: Json) -> None:
        """Join the fragments of OpenRouter's reasoning blocks. An encrypted block arrives whole."""
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
        last = self._details[-1] if self._details else {}
        if key and all(last.get(name) == detail.get(name) for name in ("type", "index")):
            last[key] = (last.get(key) or "") + (detail.get(key) or "")
            last |= {name: value for name, value in detail.items() if value and name != key}
        else:
            self._details.append(detail)

    def _add_to_call(self, fragment: Json) -> None:
        function = fragment.get("function") or {}
        arguments = function.get("arguments")
        call = self._find_call(fragment.get("index"), fragment.get("id"), function.get("name"), arguments)
        if call is None:
            call = _Call(fragment.get("id"))
            self._calls.append(call)
        self._by_index[fragment.get("index")] = self._by_index[None] = call
        call.id = call.id or fragment.get("id")
        if (name := function.get("name")) and name != call.name:
            call.name += name
        if arguments:
            call.pieces.append(arguments if isinstance(arguments, str) else encode(arguments).decode())
            self.argument_chars += len(call.pieces[-1])
        call.issued |= other_fields(fragment, "index", "id", "type", "function")

    def _find_call(
        self, index: int | None, call_id: str | None, name: str | None, arguments: Any
    ) -> _Call | None:
        """Return the call that a fragment continues. Servers omit or reuse the index, the id or both."""
        call = self._by_index.get(index)
        if call is not None and call_id and call.id not in (None, call_id):
            named = next((other for other in self._calls if other.id == call_id), None)
            # An unknown id with no name is a server that makes one up for every fragment.
            call = named or (None if name else call)
        if call is not None and name and (arguments or not call_id) and call.is_whole():
            return None
        return call

    def finish(self, issuer: str) -> Reply:
        parts: list[Part] = []
        thinking = fix_surrogates("".join(self._thinking))
        # DeepSeek wants the field back beside calls even when it was empty.
        if thinking or self._details or (self._thinking_fields and self._calls):
            issued: Json = {"fields": sorted(self._thinking_fields)}
            if self._details:
                issued["details"] = text_to_spans(self._details, thinking)
            parts.append(Thinking(text=thinking, issued=issued))
        if self._text:
            parts.append(Text(text=fix_surrogates("".join(self._text))))
        parts += [call.to_part() for call in self._calls]
        if self._issued:
            parts.append(Opaque(block=self._issued))
        stop = Stop.REFUSAL if self._refusal else _STOPS.get(self._reason)
        detail = fix_surrogates("".join(self._refusal)) or (
            self._reason if stop in (None, Stop.REFUSAL) else None
        )
        return make_reply(issuer, parts, stop, self.used(), detail)

    def used(self) -> Usage:
        return openai_usage(self.usage, "prompt_tokens", "completion_tokens")


def _gave_up(reason: str) -> ModelError:
    return ModelError(f"The provider gave up in mid-reply ({reason}).", "transient")
