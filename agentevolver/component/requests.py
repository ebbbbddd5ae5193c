"""What one run asked of its hosts, in words, and how that differs from another run."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Self
from urllib.parse import parse_qs

from agentevolver.broker import Exchange, HttpRequest, Refusal

from .text import clip
from .types import Json

MAX_LINES = 12
_LINE_CHARS = 300
_VALUE_CHARS = 120
_LEAD_CHARS = 30
_LIBRARY_HEADERS = frozenset({"host", "user-agent", "connection"})


@dataclass(frozen=True, slots=True)
class Requests:
    """What the broker saw of one run. The code that ran has no say in it."""

    exchanges: tuple[Exchange, ...] = ()
    refusals: tuple[Refusal, ...] = ()

    @classmethod
    def recorded(cls, body: Json) -> Self:
        """Read the requests that are stored in a recorded call's body."""
        return cls(tuple(map(Exchange.model_validate, body.get("exchanges", ()))))

    @property
    def asked(self) -> list[HttpRequest]:
        return [each.request for each in self.exchanges]

    @property
    def unanswered(self) -> list[HttpRequest]:
        """Those that were held back for lack of an answer."""
        return [each.request for each in self.refusals if each.reason == "unanswered" and each.request]

    def lines(self) -> tuple[str, ...]:
        return _first([_exchange_line(each) for each in self.exchanges])

    def after_a_failure(self) -> list[str]:
        """Say what was held back, and which writes a second call would send again."""
        held = [each.message for each in self.refusals[:MAX_LINES]]
        sent = _first(
            [_exchange_line(each) for each in self.exchanges if each.sent and each.request.is_write]
        )
        return [*held, "It had already sent this, and would do so again:", *sent] if sent else held


def request_line(request: HttpRequest) -> str:
    body = f"({len(request.content):,} bytes)" if request.binary else " ".join(request.body.split())
    return clip(f"{request.method} {request.url} {body}".rstrip(), _LINE_CHARS)


def request_changes(
    before: Sequence[HttpRequest], after: Sequence[HttpRequest], again: Sequence[HttpRequest] | None = None
) -> tuple[str, ...]:
    """Say how `after` differs. What differs in `again`, a second run of the earlier code, is left out."""
    varying = dict(_changes(before, again)) if again is not None else {}
    return _first([line for place, line in _changes(before, after) if place not in varying])


def body_of(request: HttpRequest) -> object:
    """Return the body as JSON or a form's fields if it is one, and otherwise as text."""
    with suppress(ValueError, RecursionError):
        return json.loads(request.body, parse_constant=str)
    if "x-www-form-urlencoded" in request.headers.get("content-type", "") and "=" in request.body:
        return _fields(request.body)
    return request.body


def _exchange_line(exchange: Exchange) -> str:
    if exchange.reply is None:
        return f"{request_line(exchange.request)} → {'no reply' if exchange.sent else 'not sent'}"
    return f"{request_line(exchange.request)} → {exchange.reply.status}{'' if exchange.sent else ', offline'}"


def _first(lines: Sequence[str]) -> tuple[str, ...]:
    rest = len(lines) - MAX_LINES
    return (*lines[:MAX_LINES], f"… and {rest} more") if rest > 0 else tuple(lines)


def _changes(before: Sequence[HttpRequest], after: Sequence[HttpRequest]) -> Iterator[tuple[object, str]]:
    """Yield each difference with its place, which does not depend on the values."""
    matcher = SequenceMatcher(None, [*map(_target, before)], [*map(_target, after)], autojunk=False)
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        for number, (old, new) in enumerate(zip_longest(before[start:end], after[new_start:new_end]), start):
            if old and new and _target(old) == _target(new):
                for place, words in _differences(_parts(old), _parts(new)):
                    yield (number, place), f"{clip(_target(new), _LINE_CHARS)}: {words}"
                continue
            if old:
                yield (number, "gone"), f"No longer sends {request_line(old)}"
            if new:
                yield (number, _target(new)), f"Now sends {request_line(new)}"


def _target(request: HttpRequest) -> str:
    return f"{request.method} {request.url.partition('?')[0]}"


def _parts(request: HttpRequest) -> dict[str, str]:
    headers = (
        (f"header {name}", json.dumps(text, ensure_ascii=False))
        for name, text in request.headers.items()
        if name not in _LIBRARY_HEADERS and (name, text) != ("accept", "*/*")
    )
    query = _fields(request.url.partition("?")[2])
    return {
        **(dict(_leaves("body", body_of(request))) if request.body else {}),
        **(dict(_leaves("query", query)) if query else {}),
        **dict(headers),
    }


def _fields(text: str) -> dict[str, object]:
    fields = parse_qs(text, keep_blank_values=True)
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}


def _leaves(at: str, value: object, depth: int = 16) -> Iterator[tuple[str, str]]:
    inner: Iterable[tuple[str, object]]
    if not (depth and value and isinstance(value, dict | list)):
        # Escaped if need be, since JSON can spell a lone surrogate, which could not be stored.
        yield _storable(at), _storable(json.dumps(value, ensure_ascii=False, sort_keys=True))
        return
    if isinstance(value, dict):
        inner = ((f"{at}.{clip(key, _VALUE_CHARS)}", each) for key, each in value.items())
    else:
        inner = ((f"{at}[{number}]", each) for number, each in enumerate(value))
    for place, each in inner:
        yield from _leaves(place, each, depth - 1)


def _storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _differences(old: dict[str, str], new: dict[str, str]) -> Iterator[tuple[object, str]]:
    for name in old | new:
        if name not in new:
            yield (name, "gone"), f"{name} is gone, and was {clip(old[name], _VALUE_CHARS)}"
        elif name not in old:
            yield (name, "new"), f"{name} is new: {clip(new[name], _VALUE_CHARS)}"
        elif old[name] != new[name]:
            texts = [old[name], new[name]]
            shared = len(os.path.commonprefix(texts))  # noqa: RUF071
            start = shared - _LEAD_CHARS if shared > _VALUE_CHARS - _LEAD_CHARS else 0
            was, now = (f"{'…' if start else ''}{clip(text[start:], _VALUE_CHARS)}" for text in texts)
            yield (name, "changed"), f"{name} was {was}, and is now {now}"
