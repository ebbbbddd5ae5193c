"""The OpenAI Responses API, used without storage: every request carries the whole history."""

import hashlib
from collections.abc import Iterator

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
from .history import Round, data_url, encode_history, result_text
from .options import openai_effort, wants_summary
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
from .wire_format import TargetModel, encode_body, encode_tools, parameters_of

_REASONING_LISTS = ("summary", "content")


def build(request: Request, target: TargetModel) -> bytes:
    """Return the body of a request."""
    settings = request.settings
    history = encode_history(request.messages, target, _write_round)
    effort = openai_effort(settings, target)
    summary = "auto" if wants_summary(settings, target) else None
    fields = {
        "model": target.name,
        "stream": True,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        # Requests that begin alike are routed to the machine that has their prefix cached.
        "prompt_cache_key": hashlib.sha256(history[0][:1024]).hexdigest()[:32],
        "max_output_tokens": settings.max_tokens,
        "reasoning": other_fields({"effort": effort, "summary": summary}) or None,
        "tool_choice": None if request.may_call else "none",
        "temperature": settings.temperature,
        "instructions": request.system if request.system.strip() else None,
    }
    return encode_body(
        fields | settings.extra, {b"tools": encode_tools(request.tools, _write_tool), b"input": history}
    )


def _write_tool(tool: ToolSchema, parameters: Json) -> Json:
    # Strict mode would make every optional parameter required.
    return {
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": parameters,
        "strict": False,
    }


def _write_round(turn: Round, _target: TargetModel) -> Iterator[Json]:
    parts = turn.message.parts
    if turn.message.role == "user":
        content = [_write_input(part) for part in parts if isinstance(part, Text | Image)]
        yield {"type": "message", "role": "user", "content": content}
        if tools := [_write_tool(tool, parameters_of(tool)) for tool in turn.message.added_tools]:
            yield {"type": "additional_tools", "role": "developer", "tools": tools}
    else:
        yield from (_write_item(part) for part in (*parts, *turn.results) if not isinstance(part, Image))


def _write_input(part: Text | Image) -> Json:
    if isinstance(part, Text):
        return {"type": "input_text", "text": part.text}
    return {"type": "input_image", "image_url": data_url(part), "detail": "auto"}


def _write_item(part: Text | Thinking | ToolCall | ToolResult | Opaque) -> Json:
    match part:
        case Text():
            content = [{"type": "output_text", "text": part.text, "annotations": []}]
            return {"type": "message", "role": "assistant", "content": content, **(part.issued or {})}
        case Thinking():
            item: Json = {"type": "reasoning", "summary": [], **(part.issued or {})}
            return item | {
                key: spans_to_text(item[key], part.text) for key in _REASONING_LISTS if key in item
            }
        case ToolCall():
            call = {"call_id": part.id, "name": part.name, "arguments": encode(part.arguments).decode()}
            return {"type": "function_call", **call, **(part.issued or {})}
        case ToolResult():
            text = result_text(part)
            output = [_write_input(Text(text=text)), *map(_write_input, part.images)] if part.images else text
            return {"type": "function_call_output", "call_id": part.call_id, "output": output}
        case Opaque():
            return part.block


class Reader(StreamReader):
    """Shows the deltas, but builds the reply from finished items: only they are sure to be whole."""

    def __init__(self) -> None:
        super().__init__()
        self._items: list[Json] = []
        self._unfinished: Json | None = None
        self._pieces: list[str] = []
        self._response: Json = {}

    def feed(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta":
                self._pieces.append(event["delta"])
                self.show("text", event["delta"])
            case "response.function_call_arguments.delta":
                self._pieces.append(event["delta"])
                self.argument_chars += len(event["delta"])
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self.show("thinking", event["delta"])
            case "response.reasoning_summary_part.added" if event.get("summary_index"):
                self.show("thinking", "\n\n")
            case "response.output_item.added":
                self._items += self._unfinished_items()
                self._unfinished, self._pieces = event["item"], []
            case "response.output_item.done":
                self._finish_item(event["item"])
            case (
                "response.completed"
                | "response.incomplete"
                | "response.failed"
                | "response.cancelled" as kind
            ):
                self._response = {"status": kind.removeprefix("response.")} | other_fields(event["response"])
                self.usage = self._response.get("usage") or {}
                if self._response["status"] in ("failed", "cancelled"):
                    raise failure(self._response.get("error") or f"The response {self._response['status']}.")
                self.complete = True
            case kind if kind == "error" or event.get("error"):
                raise failure(event)

    def _finish_item(self, item: Json) -> None:
        # Some servers begin every item before they finish the first.
        for index, early in enumerate(self._items):
            if _identity(item) and _identity(early) == _identity(item):
                self._items[index] = item
                return
        self._items.append(item)
        self._unfinished, self._pieces = None, []

    def _unfinished_items(self) -> list[Json]:
        """Return what the deltas said of an item that has not been finished."""
        item, streamed = self._unfinished or {"type": "message"}, "".join(self._pieces)
        if item["type"] == "function_call":
            return [item | {"arguments": streamed or item.get("arguments"), "status": None}]
        if item["type"] == "message":
            content = [{"type": "output_text", "text": streamed}]
            return [item | {"content": content, "status": None}] if streamed else []
        return [item]

    def finish(self, issuer: str) -> Reply:
        items = self._response.get("output") or self._items + self._unfinished_items()
        blocks = [block for item in items if item["type"] == "message" for block in item.get("content") or ()]
        detail = "".join(block.get("refusal") or "" for block in blocks) or None
        stop = Stop.REFUSAL if detail else Stop.END
        if any(each.get("status") == "incomplete" for each in (self._response, *items)):
            detail = (self._response.get("incomplete_details") or {}).get("reason")
            stop = Stop.REFUSAL if detail == "content_filter" else Stop.MAX_TOKENS
        elif self._response["status"] != "completed":
            raise ModelError(f"The response ended while {self._response['status']}.", "transient")
        return make_reply(issuer, [_read_item(item) for item in items], stop, self.used(), detail)

    def used(self) -> Usage:
        return openai_usage(self.usage, "input_tokens", "output_tokens")


def _identity(item: Json) -> object:
    return item.get("id") or item.get("call_id")


def _read_item(item: Json) -> Part:
    match item["type"]:
        case "message":
            text = fix_surrogates("".join(block.get("text") or "" for block in item.get("content") or ()))
            return Text(text=text, issued=other_fields(item, "type", "role", "content") or None)
        case "function_call":
            issued = other_fields(item, "type", "call_id", "name", "arguments", "status")
            return read_call(
                item.get("call_id") or item.get("id"), item.get("name"), item.get("arguments"), issued
            )
        case "reasoning":
            lists = {key: item[key] for key in _REASONING_LISTS if item.get(key)}
            text = fix_surrogates(
                "\n\n".join(entry.get("text") or "" for entries in lists.values() for entry in entries)
            )
            return Thinking(
                text=text,
                issued=other_fields(item, "type") | {key: text_to_spans(lists[key], text) for key in lists},
            )
    return Opaque(block=item)
