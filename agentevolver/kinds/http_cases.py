"""A case's `http`, which answers its requests, and its `expect_requests`, which says what they must be."""

import json
from collections.abc import Sequence
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, JsonValue, ValidationError, field_validator, model_validator

from agentevolver.broker import Exchange, HttpReply, HttpRequest, Refusal, checked_hosts, matches
from agentevolver.capability import InvalidRequest, describe_invalid
from agentevolver.component import Case, Json, Record, Requests, body_of, clip, request_line, show

from .comparing import difference

HTTP_KEYS = ("http", "expect_requests")
MAX_ENTRIES = 100
_URL_CHARS = 300


class _Entry(Record):
    model_config = ConfigDict(extra="forbid", strict=True)

    method: str = Field("GET", pattern=r"^[A-Za-z]{1,32}$")
    url: str
    headers: dict[str, str] = Field(default_factory=dict)
    data: JsonValue = Field(None, alias="json")
    body: str | None = None

    @field_validator("url")
    @classmethod
    def _is_whole(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("it must be whole, as in https://api.example.com/refunds")
        try:
            checked_hosts([parts.netloc])
        except InvalidRequest as error:
            raise ValueError(error.message) from None
        return url

    @model_validator(mode="after")
    def _has_one_body(self) -> Self:
        if self.has_json and self.body is not None:
            raise ValueError("give json or body, not both")
        return self

    @property
    def has_json(self) -> bool:
        return "data" in self.model_fields_set

    @property
    def request(self) -> HttpRequest:
        return HttpRequest(method=self.method.upper(), url=self.url)


class _Answer(_Entry):
    """Its `headers`, `json` and `body` are those of the reply."""

    status: int = Field(200, ge=200, le=599)

    @property
    def exchange(self) -> Exchange:
        headers = {name.lower(): text for name, text in self.headers.items()}
        reply = HttpReply(status=self.status, headers=headers, body=self.body or "")
        return Exchange(request=self.request, reply=reply.with_json(self.data) if self.has_json else reply)


Entry = TypeVar("Entry", bound=_Entry)


def check_http(case: Json) -> None:
    """Raise `InvalidRequest` unless both keys are well formed, or absent."""
    _entries(case, "http", _Answer)
    _entries(case, "expect_requests", _Entry)


def answers_of(case: Case) -> tuple[Exchange, ...] | None:
    """Return what answers a case's requests, or `None` if it says nothing of any."""
    if not (case.answers or case.body.keys() & HTTP_KEYS):
        return None
    return (*(each.exchange for each in _entries(case.body, "http", _Answer)), *case.answers)


def as_case_keys(requests: Requests) -> Json:
    """Return the `http` and `expect_requests` with which a case would repeat a run."""
    answers = [
        _named(each.request) | {"status": each.reply.status} | _content(each.reply)
        for each in requests.exchanges
        if each.reply and not (each.reply.binary or each.reply.truncated)
    ]
    writes = [_as_expected(each) for each in requests.asked if each.is_write]
    return {key: value for key, value in zip(HTTP_KEYS, (answers, writes), strict=True) if value}


def held_back(requests: Requests) -> str | None:
    """Say which request the broker did not pass, and what to do. The code may have hidden the error."""
    return _advised(requests.refusals[0]) if requests.refusals else None


def unexpected_requests(case: Json, requests: Requests) -> str | None:
    """Those that are listed must be made in that order. No other write may be, though other reads may."""
    if "expect_requests" not in case:
        return None
    asked = requests.asked
    for wanted in _entries(case, "expect_requests", _Entry):
        alike = [
            (n, _mismatch(wanted, each)) for n, each in enumerate(asked) if matches(wanted.request, each)
        ]
        if not alike:
            instead = "; ".join(map(request_line, asked[:3])) or "nothing more"
            return f"Expected the request {request_line(wanted.request)}, but it sent {instead}."
        place = next((n for n, problem in alike if not problem), None)
        if place is None:
            return f"In {request_line(wanted.request)}: {alike[0][1]}"
        if problem := _unlisted_write(asked[:place]):
            return problem
        asked = asked[place + 1 :]
    return _unlisted_write(asked)


def _entries(case: Json, key: str, kind: type[Entry]) -> list[Entry]:
    given = case.get(key, [])
    if not (isinstance(given, list) and len(given) <= MAX_ENTRIES and all(type(x) is dict for x in given)):
        raise InvalidRequest(f"{key} must list up to {MAX_ENTRIES} objects, each with a method and a url.")
    entries = []
    for number, each in enumerate(given, 1):
        try:
            entries.append(kind.model_validate(each))
        except ValidationError as error:
            known = ", ".join(field.alias or name for name, field in kind.model_fields.items())
            problem = clip(describe_invalid(error), 300).rstrip(".")
            raise InvalidRequest(f"Entry {number} of {key}: {problem}. Its keys are {known}.") from None
    return entries


def _mismatch(wanted: _Entry, request: HttpRequest) -> str | None:
    if request.truncated and (wanted.has_json or wanted.body is not None):
        return "The body is too large to compare. Leave out json and body."
    if wanted.has_json and (problem := difference(wanted.data, body_of(request))):
        return problem
    if wanted.body is not None and (problem := difference(wanted.body, request.body)):
        return problem
    sent = {name: request.headers.get(name.lower()) for name in wanted.headers}
    return difference({"headers": wanted.headers}, {"headers": sent})


def _unlisted_write(asked: Sequence[HttpRequest]) -> str | None:
    if write := next((each for each in asked if each.is_write), None):
        return f"It made a write that expect_requests does not list: {show(_as_expected(write), 500)}"
    return None


def _advised(refusal: Refusal) -> str:
    if refusal.reason == "write":
        return f"{refusal.message} If it must send that, add `# writes = true` under its hosts."
    if refusal.reason != "unanswered" or refusal.request is None or "not valid HTTP" in refusal.message:
        return refusal.message
    request = refusal.request
    entry = json.dumps({"method": request.method, "url": clip(request.url, _URL_CHARS), "status": 200})
    why = "The gate sends no write." if request.is_write else "This case runs offline."
    return f'{refusal.message} {why} Add to the case: "http": [{entry[:-1]}, "json": <the reply>}}]'


def _named(request: HttpRequest) -> Json:
    return {"method": request.method, "url": request.url}


def _as_expected(request: HttpRequest) -> Json:
    return _named(request) | ({} if request.binary or request.truncated else _content(request))


def _content(message: HttpRequest | HttpReply) -> dict[str, Any]:
    try:
        value = json.loads(message.body)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return {"body": message.body} if message.body else {}
    return {"json": value}
