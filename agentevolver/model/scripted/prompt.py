"""A received request, read back into provider-neutral types."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, takewhile
from typing import Any, Literal, TypeAlias

from ..types import (
    Api,
    Image,
    Json,
    Message,
    Part,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    ToolSchema,
)
from ..updates import UPDATE
from ..wire.alternation import AFTER_RESULTS, BETWEEN_REPLIES
from ..wire.history import FAILURE_PREFIX

_Spoken: TypeAlias = tuple[Literal["user", "assistant", "tool"], Part]


@dataclass(frozen=True)
class Prompt:
    """What a script is asked, the same whichever API carried it. Parsed on first use."""

    api: Api
    headers: dict[str, str] = field(repr=False)
    raw: bytes

    @cached_property
    def body(self) -> Json:
        """The request as it was on the wire."""
        body: Json = json.loads(self.raw)
        return body

    @property
    def model(self) -> str:
        """The model's name, without its provider."""
        return str(self.body["model"])

    @property
    def system(self) -> str:
        """The system prompt."""
        if self.api == "chat":
            return "".join(_text(m["content"]) for m in self.body["messages"] if m["role"] == "system")
        return _text(self.body.get("system") or self.body.get("instructions"))

    @cached_property
    def tools(self) -> dict[str, ToolSchema]:
        """The tools on offer, by name."""
        return {
            tool["name"]: ToolSchema(
                name=tool["name"],
                description=tool.get("description", ""),
                parameters=tool.get("input_schema") or tool["parameters"],
            )
            for tool in (entry.get("function", entry) for entry in self.body.get("tools", ()))
        }

    @property
    def may_call(self) -> bool:
        """Whether the model has tools, and is allowed to call one now."""
        return bool(self.tools) and self.body.get("tool_choice") not in ("none", {"type": "none"})

    @property
    def entries(self) -> list[Json]:
        """The history as it was on the wire."""
        entries: list[Json] = self.body["input" if self.api == "responses" else "messages"]
        return entries

    @property
    def updates(self) -> list[str]:
        """What the runtime has said since the system prompt and the tools were fixed, oldest first."""
        said = (_text(entry["content"]) for entry in self.entries if entry.get("role") == "user")
        return [update for text in said for update in UPDATE.findall(text)]

    @cached_property
    def messages(self) -> list[Message]:
        """The history without `updates`, with each reply and each set of results as one message."""
        names: dict[str, str] = {}
        spoken = (
            ((role, index if role == "user" else None), part)
            for index, entry in enumerate(self.entries)
            if entry not in (AFTER_RESULTS, BETWEEN_REPLIES)
            for role, part in _read_entry(entry, names)
        )
        return [
            Message(role=role, parts=tuple(part for _, part in group))
            for (role, _), group in groupby(spoken, key=lambda said: said[0])
        ]

    @property
    def text(self) -> str:
        """What the user last said."""
        return next((m.text for m in reversed(self.messages) if _is_question(m)), "")

    @property
    def step(self) -> int:
        """How many replies the model has given since the user last spoke."""
        return sum(message.role == "assistant" for message in self._since_question())

    @property
    def results(self) -> tuple[ToolResult, ...]:
        """The results of the model's latest calls, unless the user has spoken since."""
        return next((m.results for m in self._since_question() if m.role == "tool"), ())

    def _since_question(self) -> Iterator[Message]:
        return takewhile(lambda message: not _is_question(message), reversed(self.messages))


def _is_question(message: Message) -> bool:
    # Chat Completions carries a tool's images in a user message with no text.
    return message.role == "user" and bool(message.text)


def _read_entry(entry: Json, names: dict[str, str]) -> Iterator[_Spoken]:
    match entry:
        case {"role": "system" | "developer"}:
            pass
        case {"role": "tool", "tool_call_id": call_id, "content": output} | {
            "call_id": call_id,
            "output": output,
        }:
            text = _text(output)
            failed = text.startswith(FAILURE_PREFIX)
            yield _result(call_id, names, text.removeprefix(FAILURE_PREFIX), output, failed)
        case {"type": "function_call"}:
            yield _call(entry["call_id"], entry["name"], json.loads(entry["arguments"]), names)
        case {"type": "reasoning"}:
            yield "assistant", Thinking(text=_text(entry.get("summary")))
        case {"role": role}:
            if thinking := entry.get("reasoning_content"):
                yield role, Thinking(text=thinking)
            for block in _blocks(entry.get("content")):
                yield from _read_block(role, block, names)
            for call in entry.get("tool_calls", ()):
                function = call["function"]
                yield _call(call["id"], function["name"], json.loads(function["arguments"]), names)


def _read_block(role: Literal["user", "assistant"], block: Json, names: dict[str, str]) -> Iterator[_Spoken]:
    match block:
        case {"text": text} if role == "user" and UPDATE.search(text):
            if rest := "\n\n".join(filter(None, UPDATE.split(text)[::2])):
                yield role, Text(text=rest)
        case {"text": text}:
            yield role, Text(text=text)
        case {"thinking": text}:
            yield role, Thinking(text=text)
        case {"type": "tool_use"}:
            yield _call(block["id"], block["name"], block["input"], names)
        case {"type": "tool_result"}:
            output = block.get("content")
            yield _result(block["tool_use_id"], names, _text(output), output, block.get("is_error", False))
        case _ if image := _image(block):
            yield role, image


def _call(call_id: str, name: str, arguments: Json, names: dict[str, str]) -> _Spoken:
    names[call_id] = name
    return "assistant", ToolCall(id=call_id, name=name, arguments=arguments)


def _result(call_id: str, names: dict[str, str], text: str, output: Any, failed: bool) -> _Spoken:
    images = tuple(filter(None, map(_image, _blocks(output))))
    name = names.get(call_id, "")
    return "tool", ToolResult(call_id=call_id, name=name, content=text, success=not failed, images=images)


def _image(block: Json) -> Image | None:
    match block:
        case {"source": {"media_type": media_type, "data": data}}:
            return Image(media_type=media_type, data=data)
        case {"image_url": {"url": str(url)} | str(url)}:
            media_type, _, data = url.removeprefix("data:").partition(";base64,")
            return Image(media_type=media_type, data=data)
    return None


def _blocks(content: str | list[Json] | None) -> list[Json]:
    if not content:
        return []
    return [{"text": content}] if isinstance(content, str) else content


def _text(content: str | list[Json] | None) -> str:
    return "".join(block.get("text", "") for block in _blocks(content))
