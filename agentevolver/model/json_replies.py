"""Asking a model for JSON outside any conversation, as for facts and test cases."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from .types import Message, Model, ModelError, Reply, Request, Stop, Usage

T = TypeVar("T")

_OPENING = re.compile(r"[\[{]")
_AGAIN = (
    "That reply could not be read. Answer again, briefly, with the JSON that was asked for and nothing else."
)


@dataclass(frozen=True, slots=True)
class JsonReply(Generic[T]):
    value: T | None
    """`None` if no reply could be read."""
    usage: Usage
    stop: Stop


async def ask_for_json(model: Model, request: Request, read: Callable[[Any], T]) -> JsonReply[T]:
    """Return the longest JSON in the reply that `read` takes without a `ValueError`, or ask once more."""
    reply = await model.reply(request, lambda *_: None)
    value, usage = _value_in(reply, read), reply.usage
    if value is None and reply.stop is not Stop.REFUSAL:
        messages = [*request.messages, reply.message.portable(), Message.user(_AGAIN)]
        with suppress(ModelError):  # The first reply must still be paid for.
            reply = await model.reply(replace(request, messages=messages), lambda *_: None)
            value, usage = _value_in(reply, read), usage + reply.usage
    return JsonReply(value, usage, reply.stop)


def _value_in(reply: Reply, read: Callable[[Any], T]) -> T | None:
    if reply.stop is not Stop.END:
        return None
    found = sorted(_documents(reply.message.text), key=lambda each: each[0], reverse=True)
    for _, value in found:
        # Beside other JSON, an empty list is an aside or a piece of something broken, and no answer.
        if value or not any(other for _, other in found):
            with suppress(ValueError):
                return read(value)
    return None


def _documents(text: str) -> Iterator[tuple[int, Any]]:
    """Yield the length and value of each object and array that stands in the text."""
    decoder, at = json.JSONDecoder(), 0
    while opening := _OPENING.search(text, at):
        try:
            value, at = decoder.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            at = max(error.pos, opening.end())
        except (ValueError, RecursionError):
            return
        else:
            yield at - opening.start(), value
