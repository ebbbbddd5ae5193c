"""The Anthropic Messages API."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pydantic_core import from_json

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
    ToolResult,
    ToolSchema,
    Usage,
)
from .failures import failure
from .history import Round, encode_history
from .options import messages_thinking
from .reading import StreamReader, count, make_reply, other_fields, read_call
from .text import encode, fix_surrogates
from .wire_format import TargetModel, encode_body, encode_tools, parameters_of

ADDED_TOOLS_BETA = "inline-tools-2026-09-15"
DEFAULT_MAX_TOKENS = 64_000
MIN_ANSWER_TOKENS = 16_384
"""What the default leaves beyond a thinking budget."""

_CACHE = {"type": "ephemeral"}
_USER, _ADDITION = b'{"role":"user"', b',{"role":"system"'
_STOPS = {
    "end_turn": Stop.END,
    "stop_sequence": Stop.END,
    "tool_use": Stop.TOOL_USE,
    "pause_turn": Stop.PAUSE,
    "max_tokens": Stop.MAX_TOKENS,
    "model_context_window_exceeded": Stop.CONTEXT_FULL,
    "refusal": Stop.REFUSAL,
}


def build(request: Request, target: TargetModel) -> bytes:
    """Return the body of a request.

    It has two cache breakpoints. The one after the system prompt outlives compaction and serves
    other sessions. The top-level one follows the end of the history without editing any message.
    """
    settings = request.settings
    thinking, effort = messages_thinking(settings, target)
    budget = thinking.get("budget_tokens", 0) if thinking else 0
    system = [{"type": "text", "text": request.system, "cache_control": _CACHE}]
    fields = {
        "model": target.name,
        "stream": True,
        "max_tokens": settings.max_tokens or max(DEFAULT_MAX_TOKENS, MIN_ANSWER_TOKENS + budget),
        "thinking": thinking,
        "output_config": {"effort": effort} if effort else None,
        "tool_choice": None if request.may_call else {"type": "none"},
        "cache_control": _CACHE if target.caches_automatically else None,
        "system": system if request.system.strip() else None,
    }
    messages = encode_history(request.messages, target, _write_round)
    if target.adds_tools:
        messages = _without_misplaced_additions(messages)
    if not target.caches_automatically:
        messages = [*messages[:-1], _with_breakpoint(messages[-1])]
    tools = encode_tools(request.tools, _write_tool)
    return encode_body(fields | settings.extra, {b"tools": tools, b"messages": messages})


def _without_misplaced_additions(runs: list[bytes]) -> list[bytes]:
    """Leave out each addition that a user's message follows, which the API refuses. Its words stay."""
    return [
        run.partition(_ADDITION)[0] if run.startswith(_USER) and following.startswith(_USER) else run
        for run, following in zip(runs, [*runs[1:], b""], strict=True)
    ]


def _with_breakpoint(run: bytes) -> bytes:
    """Return the last round with a cache breakpoint on its last block."""
    entries = from_json(b"[%b]" % run)
    entries[-1]["content"][-1]["cache_control"] = _CACHE
    return encode(entries)[1:-1]


def _write_tool(tool: ToolSchema, parameters: Json) -> Json:
    return {"name": tool.name, "description": tool.description, "input_schema": parameters}


def _write_round(turn: Round, _target: TargetModel) -> Iterator[Json]:
    yield {"role": turn.message.role, "content": [_write_part(part) for part in turn.message.parts]}
    if turn.results:
        yield {"role": "user", "content": [_write_part(result) for result in turn.results]}
    if turn.message.added_tools:
        yield {"role": "system", "content": [*map(_write_addition, turn.message.added_tools)]}


def _write_addition(tool: ToolSchema) -> Json:
    definition = _write_tool(tool, parameters_of(tool))
    return {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": definition}}


def _write_part(part: Part) -> Json:
    match part:
        case Text():
            return {"type": "text", "text": part.text, **(part.issued or {})}
        case Thinking():
            return {"type": "thinking", "thinking": part.text, **(part.issued or {})}
        case Image():
            return {
                "type": "image",
                "source": {"type": "base64", "media_type": part.media_type, "data": part.data},
            }
        case ToolCall():
            return {
                "type": "tool_use",
                "id": part.id,
                "name": part.name,
                "input": part.arguments,
                **(part.issued or {}),
            }
        case ToolResult():
            block: Json = {"type": "tool_result", "tool_use_id": part.call_id, "content": part.content}
            if part.images:
                block["content"] = [{"type": "text", "text": part.content}, *map(_write_part, part.images)]
            return block if part.success else block | {"is_error": True}
        case Opaque():
            return part.block


@dataclass(slots=True)
class _Block:
    fields: Json
    pieces: list[str] = field(default_factory=list)

    def to_part(self) -> Part:
        fields, streamed = self.fields, "".join(self.pieces)
        match fields["type"]:
            case "text":
                text = fix_surrogates((fields.get("text") or "") + streamed)
                return Text(text=text, issued=other_fields(fields, "type", "text") or None)
            case "thinking":
                text = fix_surrogates((fields.get("thinking") or "") + streamed)
                return Thinking(text=text, issued=other_fields(fields, "type", "thinking") or None)
            case "tool_use":
                issued = other_fields(fields, "type", "id", "name", "input")
                return read_call(
                    fields.get("id"), fields.get("name"), streamed or fields.get("input"), issued
                )
        if streamed:  # A call that the provider runs itself streams its input as ours do.
            fields["input"] = read_call(None, None, streamed, {}).arguments
        return Opaque(block=fields)


class Reader(StreamReader):
    """Reads a stream of content blocks."""

    def __init__(self) -> None:
        super().__init__()
        self._blocks: list[_Block] = []
        self._by_index: dict[int | None, _Block] = {}
        self._ending: Json = {}

    def feed(self, event: Json) -> None:
        match event.get("type"):
            case "content_block_delta":
                self._extend(event.get("index"), event["delta"])
            case "content_block_start":
                fields = self._begin(event.get("index"), event["content_block"]).fields
                if fields["type"] in ("text", "thinking"):
                    self.show(fields["type"], fields.get(fields["type"]) or "")
            case "message_start":
                self.usage |= other_fields(event["message"].get("usage") or {})
            case "message_delta":
                self.usage |= other_fields(event.get("usage") or {})
                self._ending |= other_fields(event.get("delta") or {})
                self.complete = bool(self._ending.get("stop_reason"))
            case kind if kind == "error" or event.get("error"):
                raise failure(event)

    def _begin(self, index: int | None, fields: Json) -> _Block:
        block = self._by_index[index] = _Block(fields)
        self._blocks.append(block)
        return block

    def _extend(self, index: int | None, delta: Json) -> None:
        kind = delta["type"]
        block = self._by_index.get(index)
        if kind in ("text_delta", "thinking_delta"):
            part = kind.removesuffix("_delta")
            (block or self._begin(index, {"type": part})).pieces.append(delta[part])
            self.show(part, delta[part])
        elif block is None:
            raise ModelError(f"The stream held a {kind} for a block that never began.", "transient")
        elif kind == "input_json_delta":
            block.pieces.append(delta["partial_json"])
            self.argument_chars += len(delta["partial_json"])
        elif kind == "signature_delta":
            block.fields["signature"] = (block.fields.get("signature") or "") + delta["signature"]
        elif kind == "citations_delta":
            block.fields["citations"] = [*(block.fields.get("citations") or ()), delta["citation"]]

    def finish(self, issuer: str) -> Reply:
        reason = self._ending["stop_reason"]
        if reason == "schema_enforcement_failed":
            raise ModelError("The provider could not hold the reply to its schema.", "transient")
        stop = _STOPS.get(reason)
        details = self._ending.get("stop_details") or {}
        detail = ": ".join(filter(None, (details.get("category"), details.get("explanation"))))
        parts = [block.to_part() for block in self._blocks]
        return make_reply(issuer, parts, stop, self.used(), detail or (None if stop else reason))

    def used(self) -> Usage:
        read = count(self.usage, "cache_read_input_tokens")
        written = count(self.usage, "cache_creation_input_tokens")
        return Usage(
            input_tokens=count(self.usage, "input_tokens") + read + written,
            output_tokens=count(self.usage, "output_tokens"),
            cache_read_tokens=read,
            cache_write_tokens=written,
        )
