"""What the HTTP transport adds to the protocol. No I/O."""

import math
import re
from http import HTTPStatus
from typing import Literal, NamedTuple, Self

from pydantic import Field

from agentevolver.capability import AgentEvolverError, InvalidRequest
from agentevolver.config import Section
from agentevolver.protocol import PROTOCOL_VERSION, Result, Unauthorized

HEARTBEAT_S = 15
JSON = "application/json"
NDJSON = "application/x-ndjson"
SSE = "text/event-stream"

STATUSES = {
    "invalid_json": HTTPStatus.BAD_REQUEST,
    "invalid_command": HTTPStatus.BAD_REQUEST,
    "unsupported_protocol": HTTPStatus.BAD_REQUEST,
    "invalid_request": HTTPStatus.BAD_REQUEST,
    "forbidden": HTTPStatus.FORBIDDEN,
    "unknown_method": HTTPStatus.NOT_FOUND,
    "not_found": HTTPStatus.NOT_FOUND,
    "conflict": HTTPStatus.CONFLICT,
    "not_verified": HTTPStatus.CONFLICT,
    "too_large": HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    "rate_limited": HTTPStatus.TOO_MANY_REQUESTS,
    "unavailable": HTTPStatus.SERVICE_UNAVAILABLE,
}


class Accepted(Result):
    """The first frame of a stream."""

    kind: Literal["accepted"] = "accepted"
    session_id: str
    task_id: str
    new_session: bool
    protocol_version: int = PROTOCOL_VERSION


class StreamPosition(NamedTuple):
    """How far a client has read. Written out, it is an event's id."""

    task_id: str
    seq_no: int

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := re.fullmatch(r"(\w{1,64}):([0-9]{1,15})", text.strip())):
            raise InvalidRequest("Last-Event-ID: give an event's id, which is task_id:seq_no.")
        return cls(found[1], int(found[2]))

    def __str__(self) -> str:
        return f"{self.task_id}:{self.seq_no}"


def status_of(error: AgentEvolverError) -> HTTPStatus:
    if isinstance(error, Unauthorized):
        return HTTPStatus.UNAUTHORIZED
    return STATUSES.get(error.code, HTTPStatus.INTERNAL_SERVER_ERROR)


def retry_headers(error: AgentEvolverError) -> dict[str, str]:
    wait_s = error.details.get("retry_after_s")
    return {} if wait_s is None else {"Retry-After": str(math.ceil(wait_s))}


def error_frame(error: bytes) -> bytes:
    return b'{"kind":"error","error":%b,"protocol_version":%d}' % (error, PROTOCOL_VERSION)


def framed(media_type: str, frame: bytes, position: StreamPosition | None = None) -> bytes:
    """Wrap one JSON text. A server-sent event is left unnamed, so that `onmessage` gets them all."""
    if media_type != SSE:
        return frame + b"\n"
    return server_sent_event(frame, id=position)


def server_sent_event(data: bytes, **fields: object) -> bytes:
    """Give each line of `data` a field of its own, so that no text can end the event or begin another."""
    head = "".join(f"{name}: {value}\n" for name, value in fields.items() if value is not None)
    lines = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\n", b"\ndata: ")
    return b"%bdata: %b\n\n" % (head.encode(), lines)


def heartbeat(media_type: str) -> bytes:
    return b": heartbeat\n\n" if media_type == SSE else b'{"kind":"heartbeat"}\n'


class HttpSettings(Section):
    table = "http"
    restart_keys = frozenset({"port"})

    port: int | None = Field(
        None, ge=0, le=65535, description="Serve the HTTP API on this port; 0 takes any. Default: off."
    )
    heartbeat_s: float = Field(HEARTBEAT_S, gt=0, description="The longest silence on a stream.")
