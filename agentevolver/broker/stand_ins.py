"""Putting secrets into a request in place of their stand-ins, and taking them out of the reply."""

import base64
import binascii
import html
import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from urllib.parse import quote, quote_plus

from .peer import Headers, Refused, header
from .types import stand_in

MIN_DISTINCT_CHARS = 8
"""A shorter secret is taken out only where it is a whole word, since it turns up inside others by chance."""

_BASIC = re.compile(rb"(basic +)(\S+)", re.IGNORECASE)
_FIT_FOR_A_HEADER = re.compile(r"[^\x00-\x1f\x7f]*")


class StandIns:
    """The secrets of one request. A value is `None` if it is not set."""

    def __init__(self, values: Mapping[str, str | None], host: str) -> None:
        self.used: list[str] = []
        """The names of those that have been put in."""
        self._values = values
        self._host = host
        self._forms = {
            form.encode(errors="surrogateescape"): stand_in(name).encode()
            for name, value in values.items()
            if value
            for form in _forms(value)
        }

    def in_path(self, target: str) -> str:
        path, mark, query = target.encode().partition(b"?")
        in_query = self._put(query, partial(quote, safe=""))
        return (self._put(path, partial(quote, safe="/:@=+")) + mark + in_query).decode()

    def in_headers(self, headers: Headers) -> Headers:
        return [(name, self._in_header(value)) for name, value in headers]

    def in_body(self, body: bytes, headers: Headers) -> bytes:
        kind = header(headers, b"content-type").lower()
        # urllib and curl call every body a form, unless they are told otherwise.
        if b"json" in kind or body.lstrip().startswith((b"{", b"[")):
            return self._put(body, lambda value: json.dumps(value)[1:-1])
        if b"x-www-form-urlencoded" in kind:
            return self._put(body, quote_plus)
        return self._put(body, html.escape if b"xml" in kind else str)

    def take_out(self, data: bytes) -> bytes:
        found = sorted((form for form in self._forms if form in data), key=len, reverse=True)
        if not found:
            return data
        patterns = (
            re.escape(form) if len(form) >= MIN_DISTINCT_CHARS else _as_a_word(form) for form in found
        )
        return re.sub(b"|".join(patterns), lambda match: self._forms[match[0]], data)

    def _in_header(self, value: bytes) -> bytes:
        if (basic := _BASIC.fullmatch(value)) and (pair := basic_pair(value)):
            if (real := self._put(pair, str)) == pair:
                return value
            self._forms[base64.b64encode(real)] = basic[2]
            return basic[1] + base64.b64encode(real)
        return self._put(value, self._checked_for_a_header)

    def _checked_for_a_header(self, value: str) -> str:
        if not _FIT_FOR_A_HEADER.fullmatch(value := value.strip()):
            message = f"{self.used[-1]} has a line break, so it cannot be sent to {self._host} in a header."
            raise Refused("secret", self._host, message)
        return value

    def _put(self, data: bytes, escape: Callable[[str], str]) -> bytes:
        for name, value in self._values.items():
            if (held := stand_in(name).encode()) not in data:
                continue
            if value is None:
                message = f"The secret {name} is not set. An operator sets it: agentevolver secret set {name}"
                raise Refused("secret", self._host, message)
            self.used.append(name)
            data = data.replace(held, escape(value).encode(errors="surrogateescape"))
        return data


def basic_pair(value: bytes) -> bytes:
    """Return the `user:password` of a Basic authorization, or nothing if it is not one."""
    basic = _BASIC.fullmatch(value)
    try:
        return base64.b64decode(basic[2], validate=True) if basic else b""
    except binascii.Error:
        return b""


def _as_a_word(form: bytes) -> bytes:
    return rb"(?<![A-Za-z0-9])%b(?![A-Za-z0-9])" % re.escape(form)


def _forms(value: str) -> Iterator[str]:
    """Yield the ways in which a server is likely to repeat a value."""
    escaped = [json.dumps(value, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)]
    quoted = [quote_plus(value), *(quote(value, safe=safe) for safe in ("", "/", "/:@=+"))]
    yield from (value, value.strip() or value, html.escape(value), *quoted, *escaped)
    yield from (each.replace("/", "\\/") for each in escaped)
    yield from (json.dumps(each)[1:-1] for each in escaped)
    if len(value) < MIN_DISTINCT_CHARS:
        return
    # Inside Base64 it may start at any of three offsets. The letters at its ends depend on its neighbours.
    for offset, skipped in enumerate((0, 2, 3)):
        data = bytes(offset) + value.encode(errors="surrogateescape")
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            yield encode(data)[skipped : len(data) * 4 // 3].decode()
