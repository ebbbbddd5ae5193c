"""Counting tokens where the provider has not: before a request, and after one that gave no reply. No I/O."""

import math

from .types import Image, Message, Opaque, Part, Progress, Request, ToolCall, ToolResult, ToolSchema, Usage

BYTES_PER_TOKEN = 4
IMAGE_BYTES = 1_600 * BYTES_PER_TOKEN
"""An image counts as this much text."""
FRAMING_BYTES = 1_000
"""What a provider may add to a request, such as its own words about calling tools."""


def estimate(request: Request, progress: Progress) -> Usage:
    """Return what a request has used, without its cost. What the provider has reported comes first."""
    reported = progress.reported
    return Usage(
        input_tokens=reported.input_tokens or math.ceil(_size_bytes(request) / BYTES_PER_TOKEN),
        output_tokens=max(reported.output_tokens, math.ceil(progress.written_chars / BYTES_PER_TOKEN)),
        cache_read_tokens=reported.cache_read_tokens,
        cache_write_tokens=reported.cache_write_tokens,
    )


def most_input_tokens(request: Request) -> int:
    """No token is shorter than a byte."""
    return _size_bytes(request) + FRAMING_BYTES


def _size_bytes(request: Request) -> int:
    conversation = sum(map(_remembered_size, request.messages))
    return _bytes_in(request.system) + conversation + sum(map(_remembered_size, request.tools))


def _remembered_size(each: Message | ToolSchema) -> int:
    memo = each.memo()
    if __name__ not in memo:
        if isinstance(each, Message):
            memo[__name__] = sum(map(_part_bytes, each.parts)) + sum(map(_remembered_size, each.added_tools))
        else:
            memo[__name__] = _bytes_in(f"{each.name} {each.description} {each.parameters}")
    return int(memo[__name__])


def _part_bytes(part: Part) -> int:
    match part:
        case Image():
            return IMAGE_BYTES
        case ToolResult():
            return _bytes_in(f"{part.call_id} {part.content}") + IMAGE_BYTES * len(part.images)
        case ToolCall():
            return _bytes_in(f"{part.id} {part.name} {part.arguments}")
        case Opaque():
            return _bytes_in(str(part.block))
    return _bytes_in(part.text)


def _bytes_in(text: str) -> int:
    return len(text.encode(errors="replace"))
