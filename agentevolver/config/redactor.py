"""Masking known secrets in what is shown: text, data and streams."""

import dataclasses
import json
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, IntEnum
from functools import cache
from typing import Any, Literal, TypeVar, cast, get_args, get_origin
from urllib.parse import quote

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from agentevolver.capability import Attachment, with_pauses

from .credentials import (
    MIN_CREDENTIAL_CHARS,
    is_placeholder,
    looks_like_a_credential,
    names_a_secret,
    secrets_in,
)
from .files import decode_text

REDACTED = "[redacted]"

TOKEN_PREFIX = "aev_"
"""Starts every token the gateway issues. Only their hashes are kept, so they are known by shape."""

MIN_WORD_CHARS = 4
"""A shorter secret of the runtime's is masked only where it is assigned."""

_CONTEXT_CHARS = 120
_ISSUED_TOKEN = re.compile(TOKEN_PREFIX + r"[0-9a-f]{48}")
_UNFINISHED_TOKEN = re.compile(r"a(?:e(?:v(?:_[0-9a-f]{0,47})?)?)?\Z")
# Matched against the reversed text before a value, so that its cost does not depend on that text.
_ASSIGNMENT_REVERSED = re.compile(
    r"""(?P<quote>["']\\*)?[ \t]*(?:>=|=:|-:|=|:)[ \t]*\]?(?:["']\\*)?(?P<name>[\w-]+)"""
)
_URL_USER = re.compile(r"://[^/@:\s]*:\Z")
_WORD_BEFORE = re.compile(r"(?<!\\)[^\W_]\Z")
_ID_FIELD = re.compile(r"(?:.*_)?(?:id|branch|digest|at)")
_NAME_FIELDS = frozenset(("name", "agent", "model", "issuer", "owner", "by", "sender", "workspace"))
_NUMBERS = (int, float, bool)

T = TypeVar("T")
Span = tuple[int, int]


class _Reach(IntEnum):
    """Where a secret is masked. Each includes those before it."""

    ASSIGNMENTS = 1
    WORDS = 2
    TEXT = 3
    NAMES = 4


class Redactor:
    """Masks each secret it was told of, as written or escaped for JSON or a URL. It forgets none."""

    def __init__(self, own: Iterable[str] = ()) -> None:
        # Replaced whole on each change, since other threads read it.
        self._forms: dict[str, _Reach] = {}
        self._extending = threading.Lock()
        for value in own:
            self.add(value)

    def __or__(self, other: "Redactor") -> "Redactor":
        """Return one that masks what either does. It is for reading: add nothing to it."""
        if not other._forms:
            return self
        both = Redactor()
        both._forms = self._forms
        both._extend(other._forms.items())
        return both

    def add(self, value: str) -> None:
        """Mask one of the runtime's own keys, tokens or saved secrets, whatever it looks like."""
        length = len(value.strip())
        short = _Reach.WORDS if length >= MIN_WORD_CHARS else _Reach.ASSIGNMENTS
        self._add(value.strip(), _Reach.TEXT if length >= MIN_CREDENTIAL_CHARS else short)

    def add_foreign(self, value: str) -> None:
        """Mask another program's secret: everywhere if it looks like a credential, else where assigned."""
        self._add(value.strip(), _Reach.ASSIGNMENTS)

    def add_variables(self, variables: Mapping[str, str]) -> None:
        """Mask the secrets among variables, as `add_foreign` does."""
        for name, value in variables.items():
            for secret in secrets_in(name, value.strip()):
                self.add_foreign(secret)

    def may_match(self, text: str) -> bool:
        """A quick look at text or encoded JSON. If it says no, there is nothing to mask."""
        return TOKEN_PREFIX in text or any(map(text.__contains__, self._forms))

    def redact(self, text: str) -> str:
        return _masked(text, self._spans(text)) if self.may_match(text) else text

    def finds_secret_in(self, *files: bytes) -> bool:
        """A file is never masked, so one with a secret must be kept back whole."""
        # Also as plain bytes, since a wrong guess at the encoding must not hide one.
        texts = (text for data in files for text in (data.decode(errors="replace"), decode_text(data)))
        return any(self.redact(text) != text for text in texts)

    def redact_data(self, data: T) -> T:
        """Return JSON-like data, or a model, with its texts masked and its shape as it was.

        Numbers, images, and a model's field names, ids and tags never change. A key, or a field such as
        `agent`, changes only if it holds what looks like a credential.
        """
        return cast(T, self._walk(data, ""))

    def _add(self, value: str, least: _Reach) -> None:
        if not value or is_placeholder(value):
            return
        reach = _Reach.NAMES if looks_like_a_credential(value) else least
        if self._forms.get(value, 0) >= reach:
            return
        escaped = {json.dumps(value, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)}
        # Text that holds JSON is escaped again when it is encoded.
        twice = {json.dumps(form, ensure_ascii=False)[1:-1] for form in escaped}
        forms = {value, quote(value, safe="", errors="replace"), *escaped, *twice}
        self._extend((form, reach) for form in forms)

    def _extend(self, forms: Iterable[tuple[str, _Reach]]) -> None:
        with self._extending:
            known = self._forms
            self._forms = known | {form: max(reach, known.get(form, reach)) for form, reach in forms}

    def _spans(self, text: str, least: _Reach = _Reach.ASSIGNMENTS) -> list[Span]:
        spans = [found.span() for found in _ISSUED_TOKEN.finditer(text)]
        for form, reach in self._forms.items():
            if reach >= least and form in text:
                spans += [span for span in _occurrences(text, form) if _reaches(reach, text, *span)]
        return sorted(spans)

    def _walk(self, value: Any, key: object) -> Any:
        if type(value) in _NUMBERS:  # The patterns below are slow, and data may hold very many.
            return value
        match value:
            case dict():
                return {self._name(name): self._walk(item, name) for name, item in with_pauses(value.items())}
            case Enum():
                return value
            case str():
                assigned = value in self._forms and isinstance(key, str) and names_a_secret(key)
                return REDACTED if assigned else self.redact(value)
            case bytes():
                return self.redact(value.decode(errors="surrogateescape")).encode(errors="surrogateescape")
            case list() | tuple() | set() | frozenset():
                kind = next(each for each in (list, tuple, set, frozenset) if isinstance(value, each))
                return kind(self._walk(item, key) for item in with_pauses(value))
            case Attachment():
                return value
            case BaseModel():
                fixed = _fixed_fields(type(value))
                return value.model_copy(
                    update={name: self._field(name, item) for name, item in value if name not in fixed}
                )
            case None | int() | float():
                return value
            case _ if dataclasses.is_dataclass(value) and not isinstance(value, type):
                given = {
                    each.name: getattr(value, each.name) for each in dataclasses.fields(value) if each.init
                }
                walked = {name: self._walk(item, name) for name, item in given.items()}
                return value if walked == given else dataclasses.replace(value, **walked)
        plain = to_jsonable_python(value, fallback=repr)
        return value if (masked := self._walk(plain, key)) == plain else masked

    def _field(self, name: str, value: Any) -> Any:
        # A title has spaces, and is text like any other.
        is_name = name in _NAME_FIELDS and isinstance(value, str) and " " not in value and "=" not in value
        return self._name(value) if is_name else self._walk(value, "")

    def _name(self, name: T) -> T | str:
        if isinstance(name, str) and self.may_match(name):
            return _masked(name, self._spans(name, _Reach.NAMES))
        return name

    def _undecided_from(self, text: str, first: int) -> int:
        """Return the index from which the end of a text might still turn out to be the start of a secret."""
        token = _UNFINISHED_TOKEN.search(text, max(first, len(text) - 52))
        cut = token.start() if token else len(text)
        for form in self._forms:
            start = text.find(form[0], max(first, len(text) - len(form)), cut)
            while start != -1 and not form.startswith(text[start:]):
                start = text.find(form[0], start + 1, cut)
            if start != -1:
                cut = start
        return cut


class RedactedStream:
    """Masks a text that comes in pieces, as `redact` would mask the whole of it."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._sent = ""
        self._held = ""

    def feed(self, piece: str, *, final: bool = False) -> str:
        """Return what can be shown now. What may be the start of a secret waits for the next piece."""
        text, first = self._sent + self._held + piece, len(self._sent)
        cut = len(text) if final else self._redactor._undecided_from(text, first)
        spans = [span for span in self._redactor._spans(text) if span[0] >= first]
        for start, end in reversed(spans):
            if start < cut < end:
                cut = start
        self._sent, self._held = "" if final else text[:cut][-_CONTEXT_CHARS:], text[cut:]
        return _masked(text[:cut], [span for span in spans if span[1] <= cut])[first:]


def count_masks(value: Any) -> int:
    """Return how often the mask's text occurs in JSON-like data."""
    match value:
        case str():
            return value.count(REDACTED)
        case dict():
            return count_masks([*value, *value.values()])
        case list() | tuple():
            return sum(map(count_masks, value))
    return 0


def _occurrences(text: str, form: str) -> Iterator[Span]:
    start = text.find(form)
    while start != -1:
        yield start, start + len(form)
        start = text.find(form, start + 1)


def _reaches(reach: _Reach, text: str, start: int, end: int) -> bool:
    if reach >= _Reach.TEXT:
        return True
    before, following = text[max(0, start - _CONTEXT_CHARS) : start], text[end : end + 1]
    if reach is _Reach.WORDS:
        return not (following.isalnum() or _WORD_BEFORE.search(before[-2:]))
    if following == "@":
        return bool(_URL_USER.search(before))
    assignment = _ASSIGNMENT_REVERSED.match(before[::-1])
    if not (assignment and names_a_secret(name := assignment["name"][::-1])):
        return False
    if assignment["quote"]:
        return following in "\"'\\"
    # In `connect(password=password)` it is a variable.
    is_variable = not name.isupper() and name.endswith(text[start:end])
    return not is_variable and (following.isspace() or following in "\"'`\\&;,}])")


def _masked(text: str, spans: list[Span]) -> str:
    """Replace spans that are in order. Those that overlap go as one."""
    pieces, done = [], 0
    for start, end in spans:
        if start >= done:
            pieces += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


@cache
def _fixed_fields(model: type[BaseModel]) -> frozenset[str]:
    def is_tag(annotation: Any) -> bool:
        choices = get_args(annotation)
        if get_origin(annotation) is Literal or annotation is type(None):
            return True
        return bool(choices) and all(map(is_tag, choices))

    fields = model.model_fields.items()
    return frozenset(name for name, field in fields if _ID_FIELD.fullmatch(name) or is_tag(field.annotation))
