"""Calls that a model wrote into its text, where its API should have carried them. No I/O.

The same characters can be a call or an example of one, so only the model can say which it meant.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from agentevolver.model import Message, Reply, Stop, Text, ToolCall
from agentevolver.store import new_id

from .output import refuse_constant

_TAG = r"<tool_calls?>|<function_calls?>|<\|tool_call\|>|<\|python_tag\|>|\[TOOL_CALLS\]"
_START = re.compile(
    r"(?P<fence>^[ \t]*```[\w-]*[ \t]*\n)|`[^`\n]+`"
    rf"|(?P<tag>(?:{_TAG})(?=\s*(?:[\[{{<`]|\Z))|^<(?:function=|invoke name=))"
    r"|(?P<bare>(?:^[ \t]*|(?<=: ))(?=(?:\[\s*)?\{\s*\")|\A(?=[\[\"]))",
    re.MULTILINE,
)
_FENCE_END = re.compile(r"```[ \t]*$|\Z", re.MULTILINE)
_TAG_END = re.compile(rf"</(?:tool_calls?|function_calls?)>|(?={_TAG})|\Z")
_WRAPPING = re.compile(rf"\A\s*(?:(?:{_TAG}|```[\w-]*)\s*)*")
_UNWRAPPING = re.compile(r"(?:\s*(?:```(?!\w)|</(?:tool_calls?|function_calls?)>))*")
_NAME_KEYS = ("name", "tool", "tool_name", "function")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_CALL_START = re.compile(
    rf"[\[\s]*\{{[^{{}}]*?(?:\{{\s*)?\"(?:{'|'.join(_NAME_KEYS)})\"\s*:\s*\"([\w.-]+)\"\s*,"
    rf"\s*\"(?:{'|'.join(_ARGUMENT_KEYS)})\""
)
_AS_PYTHON = re.compile(r"\[?([\w-]+)\(.*\)\]?", re.DOTALL)
# Small models break lines inside strings, which has one reading.
_DECODER = json.JSONDecoder(strict=False, parse_constant=refuse_constant)
_MAX_BLOCKS = 200

_NOT_RUN = "Your reply holds a tool call as text, which was not run."
_IF_SHOWN = "If you only meant to show it, put it in a code block and say below it that it was not run."


@dataclass(frozen=True, slots=True)
class _Block:
    """A stretch of text that is written as calls. It has none if it cannot be read."""

    start: int
    end: int
    tagged: bool
    calls: tuple[ToolCall, ...]


def with_text_calls(
    reply: Reply, tools: Collection[str], context: Sequence[Message], *, asked: bool
) -> Reply:
    """Make real calls of those in a reply's text, if the model surely meant them to run.

    `asked` says that it has been told in this task how to mark a call that is only shown.
    """
    message, text = reply.message, reply.message.text
    if reply.stop is not Stop.END or not (blocks := [*_blocks(text, tools)]):
        return reply
    before = text[: blocks[0].start].strip()
    tagged = all(block.tagged for block in blocks)
    # Words before an untagged call may well introduce an example.
    meant = (tagged or not before) if asked else (tagged and not before and not _has_read_tags(context))
    if not (meant and _ends_with(text, blocks) and all(block.calls for block in blocks)):
        return reply
    parts = (
        *(part for part in message.parts if not isinstance(part, Text)),
        *([Text(text=before)] if before else []),
        *(call for block in blocks for call in block.calls),
    )
    return replace(reply, message=message.model_copy(update={"parts": parts}), stop=Stop.TOOL_USE)


def rejection_reason(text: str, tools: Collection[str], *, asked: bool) -> str | None:
    """Say why a text cannot stand as an answer, if it holds a call that may have been meant to run."""
    if (written := _AS_PYTHON.fullmatch(text.strip())) and written[1] in tools:
        return f"{_NOT_RUN} To run it, make a real tool call. {_IF_SHOWN}"
    blocks = [*_blocks(text, tools)]
    if not blocks or (asked and not _ends_with(text, blocks[-1:]) and not any(b.tagged for b in blocks)):
        return None
    if all(block.calls for block in blocks):
        return f"{_NOT_RUN} To run it, send the call again with no other words. {_IF_SHOWN}"
    return (
        f"{_NOT_RUN} It is not whole, valid JSON. To run it, send it again with no other words. {_IF_SHOWN}"
    )


def _has_read_tags(context: Sequence[Message]) -> bool:
    """Whether a person or a tool has shown the model a call's tags, so that it may only be quoting."""
    said = (message.text for message in context if message.role == "user")
    returned = (result.content for message in context for result in message.results)
    return any(re.search(_TAG, text) for text in (*said, *returned))


def _ends_with(text: str, blocks: list[_Block]) -> bool:
    """Whether nothing is said between these blocks or after them."""
    starts = [*(block.start for block in blocks[1:]), len(text)]
    return not any(text[block.end : start].strip() for block, start in zip(blocks, starts, strict=True))


def _blocks(text: str, tools: Collection[str]) -> Iterator[_Block]:
    at = 0
    for _ in range(_MAX_BLOCKS):
        if not (found := _START.search(text, at)):
            return
        at = found.end()
        if found.lastgroup is None:  # Inline code.
            continue
        tagged = found.lastgroup == "tag"
        wrapping = _WRAPPING.match(text[at : at + 100])
        begin = at + (wrapping.end() if wrapping else 0)
        calls: tuple[ToolCall, ...]
        try:
            value, end = _DECODER.raw_decode(text, begin)
        except (ValueError, RecursionError):
            named = _CALL_START.match(text, begin)
            calls, is_call = (), tagged or bool(named and named[1] in tools)
            closing = {"tag": _TAG_END, "fence": _FENCE_END}.get(found.lastgroup)
            closed = closing.search(text, at) if closing else None
            at = closed.end() if closed else len(text) if is_call else begin + 1
        else:
            calls = _calls(value)
            is_call = tagged or any(call.name in tools for call in calls)
            at = closed.end() if (closed := _UNWRAPPING.match(text, end)) else end
            if found.lastgroup == "fence" and "```" not in text[end:at]:
                closed = _FENCE_END.search(text, at)
                # Whatever else the fence holds would be lost.
                calls = () if closed and text[at : closed.start()].strip() else calls
                at = closed.end() if closed else at
        if is_call:
            yield _Block(found.start(), at, tagged, calls)


def _calls(value: Any) -> tuple[ToolCall, ...]:
    """Return the calls that a value spells out, or none if any part of it is something else."""
    if isinstance(value, dict) and "tool_calls" in value:
        value = value["tool_calls"]
    calls = [_call(each) for each in (value if isinstance(value, list) else [value])]
    return () if None in calls else tuple(filter(None, calls))


def _call(value: Any) -> ToolCall | None:
    if isinstance(value, dict) and isinstance(value.get("function"), dict):
        value = value["function"]
    if not isinstance(value, dict) or value.keys() - {"id", "type", *_NAME_KEYS, *_ARGUMENT_KEYS}:
        return None
    name, arguments = (
        next((value[k] for k in ks if k in value), None) for ks in (_NAME_KEYS, _ARGUMENT_KEYS)
    )
    with suppress(ValueError, RecursionError):
        arguments = _DECODER.decode(arguments) if isinstance(arguments, str) else arguments
        if isinstance(name, str) and isinstance(arguments, dict):
            call = ToolCall(id=new_id("call"), name=name, arguments=arguments)
            call.model_dump_json()  # Half a surrogate pair parses, and could not be logged.
            return call
    return None
