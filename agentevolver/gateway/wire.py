"""Frames in and frames out. No I/O."""

import json
import re
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from agentevolver.capability import AgentEvolverError, TooLarge
from agentevolver.config import Redactor, hide_passwords
from agentevolver.protocol import (
    MAX_INCOMING_BYTES,
    MAX_OUTGOING_BYTES,
    PROTOCOL_VERSION,
    Constant,
    InvalidCommand,
    UnsupportedProtocol,
    has_too_many_values,
    parse_json,
)

MAX_ID_CHARS = 256
MAX_MESSAGE_CHARS = 8000
MAX_DETAILS_BYTES = 64_000
MAX_RESULT_BYTES = MAX_OUTGOING_BYTES - 4096

RequestId = str | int | None

_RESPONSE = b'{"kind":"response","id":%%b,"ok":%%b,"result":%%b,"error":%%b,"protocol_version":%d}' % (
    PROTOCOL_VERSION
)
_ID = rb'\s*"id"\s*:\s*("[ !#-\[\]-~]{0,256}"|-?[1-9]\d{0,17}|0)\s*'
_PLAIN_MEMBER = rb'\s*"\w+"\s*:\s*(?:"[\w.]*"|\d+)\s*'
_LEADING_ID = re.compile(rb"\s*\{(?:%b,)*%b," % (_PLAIN_MEMBER, _ID))
_TRAILING_ID = re.compile(rb",%b(?:,%b)*\}\s*\Z" % (_ID, _PLAIN_MEMBER))
_END_BYTES = 1024


@dataclass(slots=True)
class CommandRequest:
    id: RequestId
    method: str
    params: dict[str, Any]


class UnreadableFrame(Exception):
    """A frame that is not a command, with as much of its id as could be read."""

    def __init__(self, request_id: RequestId, error: AgentEvolverError) -> None:
        self.id = request_id
        self.error = error


class AnswerTooLarge(TooLarge):
    """The command ran, but its result does not fit in a frame."""


def parse_request(frame: bytes) -> CommandRequest:
    """Read a command's envelope, or raise `UnreadableFrame`."""
    try:
        message = parse_json(frame)
    except AgentEvolverError as error:
        raise UnreadableFrame(_salvage_id(frame), error) from None
    if not isinstance(message, dict):
        raise UnreadableFrame(None, InvalidCommand("A command is a JSON object with id, method and params."))
    request_id, method, params = message.get("id"), message.get("method"), message.get("params")
    if not _is_id(request_id):
        reason = f"id must be an integer, or a string of at most {MAX_ID_CHARS} characters."
        raise UnreadableFrame(None, InvalidCommand(reason))
    version = message.get("protocol_version", PROTOCOL_VERSION)
    if type(version) is not int or version != PROTOCOL_VERSION:
        reason = f"This server speaks protocol_version {PROTOCOL_VERSION}."
        raise UnreadableFrame(request_id, UnsupportedProtocol(reason, supported=[PROTOCOL_VERSION]))
    if not isinstance(method, str):
        raise UnreadableFrame(request_id, InvalidCommand("method must be a string."))
    if params is not None and not isinstance(params, dict):
        raise UnreadableFrame(request_id, InvalidCommand("params must be an object."))
    return CommandRequest(request_id, method, params or {})


def _is_id(value: object) -> bool:
    if type(value) is str:
        return len(value) <= MAX_ID_CHARS
    return type(value) is int and value.bit_length() <= MAX_ID_CHARS


def _salvage_id(frame: bytes) -> RequestId:
    """Find the id of a frame that a lenient writer made, whose sender would otherwise wait for ever."""
    if has_too_many_values(frame):
        return _id_at_an_end(frame)
    try:
        found = json.loads(frame[:MAX_INCOMING_BYTES])["id"]
        to_json(found)
    except (RecursionError, PydanticSerializationError, json.JSONDecodeError) as error:
        beyond_limits = isinstance(error, RecursionError) or len(frame) > MAX_INCOMING_BYTES
        return _id_at_an_end(frame) if beyond_limits else None
    except (ValueError, LookupError, TypeError):
        return None
    return found if _is_id(found) else None


def _id_at_an_end(frame: bytes) -> RequestId:
    found = _LEADING_ID.match(frame[:_END_BYTES]) or _TRAILING_ID.search(frame[-_END_BYTES:])
    return json.loads(found[1]) if found else None


def encode_result(result: BaseModel | None, redactor: Redactor | None) -> bytes:
    """Return a result as JSON that fits in a frame, or raise `AnswerTooLarge`."""
    if result is None:
        return b"{}"
    if isinstance(result, Constant):
        return result.encoded
    text = _json(result)
    if redactor is not None and redactor.may_match(text):
        text = _json(redactor.redact_data(result))
    data = text.encode(errors="replace")
    if len(data) > MAX_RESULT_BYTES:
        raise AnswerTooLarge(f"The answer is {len(data):,} bytes, more than a frame holds. Ask for less.")
    return data


def _json(result: BaseModel) -> str:
    try:
        return result.model_dump_json(by_alias=True)
    except PydanticSerializationError:
        # A file name that is not UTF-8 reaches Python as half a surrogate pair.
        return _dumps(result.model_dump(by_alias=True))


def encode_error(error: AgentEvolverError, redactor: Redactor) -> bytes:
    details = redactor.redact_data(json.loads(_dumps(error.details), parse_constant=lambda _: None))
    body = {
        "code": error.code,
        "message": redactor.redact(hide_passwords(error.message))[:MAX_MESSAGE_CHARS],
        "details": details if len(_dumps(details)) <= MAX_DETAILS_BYTES else {},
    }
    return _dumps(body).encode(errors="replace")


def success(request_id: RequestId, result: bytes) -> bytes:
    return _RESPONSE % (to_json(request_id), b"true", result, b"null")


def failure(request_id: RequestId, error: bytes) -> bytes:
    return _RESPONSE % (to_json(request_id), b"false", b"{}", error)


def stream_ended(session_id: str) -> bytes:
    """Tell a subscriber that its session was deleted."""
    return to_json({"kind": "end", "session_id": session_id, "protocol_version": PROTOCOL_VERSION})


def _dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
