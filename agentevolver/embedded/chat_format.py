"""Messages as graphs hold them: Chat Completions dictionaries, or objects shaped like LangChain's."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from agentevolver.model import Image, Message, Part, Text, ToolCall, ToolResult

FAILURE_PREFIX = "Error: "
_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64,(.*)", re.DOTALL)
_ATTACHMENTS = (
    *("image", "image_url", "file", "audio", "video", "document", "text-plain"),
    *("input_image", "input_file", "input_audio"),
)


def from_chat(entry: object) -> Message:
    """Read one message, or raise `ValueError` if it is not one."""
    if isinstance(entry, str):
        return Message.user(entry)
    if isinstance(entry, tuple):
        entry = dict(zip(("role", "content"), entry, strict=True))
    fields = entry if isinstance(entry, Mapping) else getattr(entry, "__dict__", {})
    parts = tuple(_content(fields.get("content") or ""))
    match fields.get("role") or fields.get("type"):
        case "user" | "human" | "system" | "developer":
            return Message(role="user", parts=parts)
        case "assistant" | "ai":
            return Message(role="assistant", parts=(*parts, *map(_call, fields.get("tool_calls") or ())))
        case "tool":
            if "tool_call_id" not in fields:
                raise ValueError(f"{entry!r:.200} is a tool's message, so it needs a tool_call_id.")
            text = "".join(part.text for part in parts if isinstance(part, Text))
            result = ToolResult(
                call_id=fields["tool_call_id"],
                name=fields.get("name") or "",
                content=text.removeprefix(FAILURE_PREFIX),
                success=fields.get("status") != "error" and not text.startswith(FAILURE_PREFIX),
            )
            return Message(role="tool", parts=(result,))
    raise ValueError(f"{entry!r:.200} is not a message. It needs a role: user, assistant, tool or system.")


def to_chat(message: Message, author: str) -> Iterator[dict[str, Any]]:
    """Yield the entries of a reply that holds calls, or of their results."""
    if message.calls:
        calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
            }
            for call in message.calls
        ]
        yield {"role": "assistant", "name": author, "content": message.text, "tool_calls": calls}
    for result in message.results:
        content = result.content if result.success else FAILURE_PREFIX + result.content
        yield {"role": "tool", "name": result.name, "tool_call_id": result.call_id, "content": content}


def _content(content: Any) -> Iterator[Part]:
    if isinstance(content, str) or (isinstance(content, Mapping) and "type" in content):
        content = [content]
    if not isinstance(content, list | tuple):
        raise ValueError(f"A message may hold text, or a list of blocks, but not {content!r:.200}.")
    for block in content:
        match block:
            case str(text) | {"type": "text" | "input_text" | "output_text", "text": str(text)}:
                yield Text(text=text)
            case {"type": "image_url", "image_url": {"url": str(url)} | str(url)} if found := _DATA_URL.match(
                url
            ):
                yield Image(media_type=found[1], data=found[2])
            case {"type": "image", "base64": str(data), "mime_type": str(media_type)}:
                yield Image(media_type=media_type, data=data)
            case {"type": kind} if kind in _ATTACHMENTS:
                raise ValueError(
                    "A message may hold text, and images in base64. Other attachments are not read."
                )


def _call(call: Mapping[str, Any]) -> ToolCall:
    if function := call.get("function"):
        return ToolCall(
            id=call["id"], name=function["name"], arguments=json.loads(function["arguments"] or "{}")
        )
    return ToolCall(id=call["id"], name=call["name"], arguments=call["args"])
