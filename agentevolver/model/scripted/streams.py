"""A turn as the server-sent events of each API."""

import json
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from ..types import Api, Json, Stop
from .turn import Call, Turn

_OVERLOADED = "The script says that the model is overloaded."
_ANTHROPIC_STOPS = {
    Stop.END: "end_turn",
    Stop.TOOL_USE: "tool_use",
    Stop.PAUSE: "pause_turn",
    Stop.MAX_TOKENS: "max_tokens",
    Stop.CONTEXT_FULL: "model_context_window_exceeded",
    Stop.REFUSAL: "refusal",
}
_CHAT_STOPS = {
    Stop.TOOL_USE: "tool_calls",
    Stop.MAX_TOKENS: "length",
    Stop.CONTEXT_FULL: "length",
    Stop.REFUSAL: "content_filter",
}
_INCOMPLETE_REASONS = {
    Stop.MAX_TOKENS: "max_output_tokens",
    Stop.CONTEXT_FULL: "max_output_tokens",
    Stop.REFUSAL: "content_filter",
}


@dataclass(slots=True)
class ReplyEvents:
    """The events of one reply, in the sections that pauses and faults fall between."""

    error: bytes
    content: list[bytes] = field(default_factory=list)
    closing: list[bytes] = field(default_factory=list)
    first_delta: int | None = None

    def add(self, event: bytes) -> None:
        self.content.append(event)

    def add_delta(self, event: bytes) -> None:
        if self.first_delta is None:
            self.first_delta = len(self.content)
        self.content.append(event)


def _data(payload: Json) -> bytes:
    return b"data: %b\n\n" % json.dumps(payload, separators=(",", ":")).encode()


def _event(kind: str, /, **fields: object) -> bytes:
    return b"event: %b\n%b" % (kind.encode(), _data({"type": kind, **fields}))


def _pieces(text: str, count: int) -> Iterator[str]:
    cuts = (len(text) * index // count for index in range(count + 1))
    return (text[start:end] for start, end in pairwise(cuts) if start < end)


def _arguments(call: Call) -> str:
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)


def _new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(8)}"


def _anthropic(turn: Turn) -> ReplyEvents:
    stream = ReplyEvents(error=_event("error", error={"type": "overloaded_error", "message": _OVERLOADED}))
    used = turn.usage
    usage = {
        "input_tokens": used.input_tokens - used.cache_read_tokens - used.cache_write_tokens,
        "cache_read_input_tokens": used.cache_read_tokens,
        "cache_creation_input_tokens": used.cache_write_tokens,
        "output_tokens": 0,
    }
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": "scripted"}
    stream.add(_event("message_start", message={**message, "content": [], "usage": usage}))

    blocks: list[tuple[Json, list[Json]]] = []
    if turn.thinking:
        deltas = [
            {"type": "thinking_delta", "thinking": piece} for piece in _pieces(turn.thinking, turn.chunks)
        ]
        deltas.append({"type": "signature_delta", "signature": turn.signature or _new_id("signed")})
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if turn.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(turn.text, turn.chunks)]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for call in turn.calls:
        pieces = _pieces(_arguments(call), turn.argument_chunks)
        block = {"type": "tool_use", "id": call.id or _new_id("toolu"), "name": call.name, "input": {}}
        blocks.append((block, [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]))
    for index, (start, deltas) in enumerate(blocks):
        stream.add(_event("content_block_start", index=index, content_block=start))
        for delta in deltas:
            stream.add_delta(_event("content_block_delta", index=index, delta=delta))
        stream.add(_event("content_block_stop", index=index))

    ending = {"stop_reason": _ANTHROPIC_STOPS[turn.ending], "stop_sequence": None}
    stream.closing = [
        _event("message_delta", delta=ending, usage={"output_tokens": used.output_tokens}),
        _event("message_stop"),
    ]
    return stream


def _openai_usage(turn: Turn, given: str, produced: str) -> Json:
    used = turn.usage
    return {
        f"{given}_tokens": used.input_tokens,
        f"{given}_tokens_details": {
            "cached_tokens": used.cache_read_tokens,
            "cache_write_tokens": used.cache_write_tokens,
        },
        f"{produced}_tokens": used.output_tokens,
        f"{produced}_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": used.input_tokens + used.output_tokens,
    }


def _chat(turn: Turn) -> ReplyEvents:
    stream = ReplyEvents(error=_data({"error": {"type": "server_error", "message": _OVERLOADED}}))
    head = {"id": _new_id("chatcmpl"), "object": "chat.completion.chunk", "created": 1, "model": "scripted"}

    def chunk(finish_reason: str | None = None, **delta: object) -> bytes:
        return _data({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})

    stream.add(chunk(role="assistant"))
    for piece in _pieces(turn.thinking, turn.chunks):
        stream.add_delta(chunk(reasoning_content=piece))
    for piece in _pieces(turn.text, turn.chunks):
        stream.add_delta(chunk(content=piece))
    for index, call in enumerate(turn.calls):
        opening = {"index": index, "id": call.id or _new_id("call"), "type": "function"}
        stream.add(chunk(tool_calls=[{**opening, "function": {"name": call.name, "arguments": ""}}]))
        for piece in _pieces(_arguments(call), turn.argument_chunks):
            stream.add_delta(chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}]))

    stream.closing = [
        chunk(_CHAT_STOPS.get(turn.ending, "stop")),
        _data({**head, "choices": [], "usage": _openai_usage(turn, "prompt", "completion")}),
        b"data: [DONE]\n\n",
    ]
    return stream


def _responses(turn: Turn) -> ReplyEvents:
    stream = ReplyEvents(error=_event("error", code="server_error", message=_OVERLOADED))
    response: Json = {"id": _new_id("resp"), "object": "response", "created_at": 1, "model": "scripted"}
    stream.add(_event("response.created", response={**response, "status": "in_progress", "output": []}))
    output: list[Json] = []

    def add_item(item: Json, unfinished: Json, delta_kind: str, pieces: Iterator[str]) -> None:
        index = len(output)
        where = {"output_index": index, "item_id": item["id"], "content_index": 0}
        stream.add(_event("response.output_item.added", output_index=index, item=item | unfinished))
        if item["type"] == "message":
            stream.add(_event("response.content_part.added", **where, part=item["content"][0] | {"text": ""}))
        for piece in pieces:
            stream.add_delta(_event(f"response.{delta_kind}.delta", **where, delta=piece))
        stream.add(_event("response.output_item.done", output_index=index, item=item))
        output.append(item)

    item: Json
    if turn.thinking:
        item = {"type": "reasoning", "id": _new_id("rs"), "encrypted_content": _new_id("sealed")}
        item["summary"] = [{"type": "summary_text", "text": turn.thinking}]
        unfinished = {"summary": [], "encrypted_content": "partial"}
        add_item(item, unfinished, "reasoning_summary_text", _pieces(turn.thinking, turn.chunks))
    if turn.text:
        item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "status": "completed"}
        item["phase"] = "commentary" if turn.calls else "final_answer"
        item["content"] = [{"type": "output_text", "text": turn.text, "annotations": []}]
        add_item(item, {"content": []}, "output_text", _pieces(turn.text, turn.chunks))
    for call in turn.calls:
        arguments = _arguments(call)
        item = {"type": "function_call", "id": _new_id("fc"), "call_id": call.id or _new_id("call")}
        item |= {"name": call.name, "arguments": arguments, "status": "completed"}
        add_item(item, {"arguments": ""}, "function_call_arguments", _pieces(arguments, turn.argument_chunks))

    response |= {"status": "completed", "output": output, "usage": _openai_usage(turn, "input", "output")}
    if reason := _INCOMPLETE_REASONS.get(turn.ending):
        response |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    stream.closing = [_event(f"response.{response['status']}", response=response)]
    return stream


STREAMS: dict[Api, Callable[[Turn], ReplyEvents]] = {
    "anthropic": _anthropic,
    "chat": _chat,
    "responses": _responses,
}
