"""Events, and the base class of their payloads."""

import builtins
import json
import operator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from agentevolver.capability import Conflict

PROTOCOL_VERSION = 1
RUNTIME_STREAM = "runtime"

P = TypeVar("P", bound="Payload")
_PAYLOADS: dict[str, type["Payload"]] = {}


class Payload(BaseModel):
    """What an event says. A subclass sets `type`, in the past tense, and joins the protocol's schema."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    type: ClassVar[str]

    masked: SkipJsonSchema[bool] = Field(default=False, exclude_if=operator.not_, repr=False)
    """Whether a `[redacted]` in it, or in the prompt that it stands for, hides a secret."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "type" in vars(cls):
            _PAYLOADS[cls.type] = cls


def payload_types() -> dict[str, type[Payload]]:
    """Return the payload class of each type of event that the imported modules declare."""
    return dict(sorted(_PAYLOADS.items()))


class EventExpired(Payload):
    """Stands for an event of an old call without a session, so that the runtime's stream has no gaps."""

    type = "event.expired"


class Fenced(Conflict):
    """Another worker has taken over this stream, or it was deleted."""


@dataclass(slots=True)
class Event:
    """One committed entry of a stream."""

    stream: str
    seq_no: int
    type: str
    task_id: str | None
    branch: str | None
    """The sub-agent's conversation that it belongs to. `None` is the session's own."""
    time_ms: int
    truncated: bool
    """Whether `payload_json` is only a preview."""
    payload_json: str
    _frame: bytes | None = field(default=None, init=False, repr=False, compare=False)

    @property
    def payload(self) -> dict[str, Any]:
        payload: dict[str, Any] = json.loads(self.payload_json)
        return payload

    def parse(self, kind: builtins.type[P]) -> P:
        return kind.model_validate_json(self.payload_json)

    @property
    def frame(self) -> bytes:
        """The protocol's envelope in UTF-8, encoded once however many clients receive it."""
        if self._frame is None:
            session_id = None if self.stream == RUNTIME_STREAM else self.stream
            self._frame = (
                f'{{"kind":"event","type":{_quoted(self.type)},"session_id":{_quoted(session_id)},'
                f'"task_id":{_quoted(self.task_id)},"seq_no":{self.seq_no},'
                f'"timestamp":"{timestamp(self.time_ms)}","protocol_version":{PROTOCOL_VERSION},'
                + ("" if self.branch is None else f'"branch":{_quoted(self.branch)},')
                + ('"truncated":true,' if self.truncated else "")
                + f'"payload":{self.payload_json}}}'
            ).encode()
        return self._frame


@dataclass(frozen=True, slots=True)
class Page:
    """Events in ascending order, and whether more lie in the direction that was read."""

    events: list[Event]
    has_more: bool


_quoted = lru_cache(maxsize=1024)(json.dumps)


@lru_cache(maxsize=16)  # The events of one commit share a time.
def timestamp(time_ms: int) -> str:
    """Write a stored time as the protocol does: ISO 8601 in UTC, to the millisecond."""
    moment = datetime.fromtimestamp(time_ms / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
