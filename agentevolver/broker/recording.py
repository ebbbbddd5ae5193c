"""The record of one call's exchanges: bounded, and fit to be stored and shown."""

import re
from typing import TypeVar

from agentevolver.config import REDACTED, Redactor

from .peer import Headers, without
from .stand_ins import basic_pair
from .types import MAX_RECORDED_BYTES, MAX_RECORDED_EXCHANGES, Exchange, HttpMessage, stand_in

_MAX_HEADER_CHARS = 8 * 1024
_MAX_SECRET_BYTES = 64 * 1024
_LEFT_OUT = (b"content-length", b"accept-encoding", b"cookie", b"set-cookie")
_CREDENTIAL_HEADER = re.compile(r"authorization|.*(api-?key|[-_]token|secret|password)")
# What a server hands out in exchange for a secret is as good as that secret.
_ISSUED_TOKEN = re.compile(rb'("(?:access|refresh|id|session)_?token"\s*:\s*")[^"]+', re.IGNORECASE)

Message = TypeVar("Message", bound=HttpMessage)


class Recording:
    def __init__(self, redactor: Redactor, secrets: tuple[str, ...]) -> None:
        self.exchanges: list[Exchange] = []
        self.complete = True
        self._redactor = redactor
        self._stand_ins = [stand_in(name).encode() for name in secrets]
        self._room = MAX_RECORDED_BYTES

    def message(self, empty: Message, headers: Headers, body: bytes) -> Message:
        """Return `empty` with as much of these as there is room for."""
        # Masked before it is cut, since part of a secret could no longer be recognised.
        start = _ISSUED_TOKEN.sub(rb"\1" + REDACTED.encode(), body[: self._room + _MAX_SECRET_BYTES])
        masked = self._redactor.redact_data(start)
        cut = len(body) > self._room + _MAX_SECRET_BYTES
        message = empty.model_copy(update={"headers": self._headers(headers), "truncated": cut})
        message = message.with_content(masked, self._room)
        self._room -= min(self._room, len(masked))
        self.complete = self.complete and not message.truncated
        return message

    def add(self, exchange: Exchange) -> int | None:
        """Return its place, for `update`."""
        if len(self.exchanges) >= MAX_RECORDED_EXCHANGES:
            self.complete = False
            return None
        self.exchanges.append(exchange)
        return len(self.exchanges) - 1

    def update(self, place: int | None, **changes: object) -> None:
        if place is not None:
            self.exchanges[place] = self.exchanges[place].model_copy(update=changes)

    def _headers(self, headers: Headers) -> dict[str, str]:
        kept: dict[str, str] = {}
        room = _MAX_HEADER_CHARS
        for raw_name, value in without(headers, *_LEFT_OUT):
            name, text = raw_name.decode().lower(), self._redactor.redact(value.decode("latin-1"))
            stands_in = any(each in value or each in basic_pair(value) for each in self._stand_ins)
            if _CREDENTIAL_HEADER.fullmatch(name) and not stands_in:
                text = REDACTED
            if len(name) + len(text) <= room:
                room -= len(name) + len(text)
                kept[name] = f"{kept[name]}, {text}" if name in kept else text
        return kept
