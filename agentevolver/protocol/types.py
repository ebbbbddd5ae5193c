"""What crosses the wire, and the limits on it."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from agentevolver.capability import AgentEvolverError, Forbidden
from agentevolver.event import PROTOCOL_VERSION as PROTOCOL_VERSION

MAX_INCOMING_BYTES = 4 * 1024 * 1024
MAX_OUTGOING_BYTES = 1024 * 1024
MAX_DEPTH = 64
MAX_VALUES = 250_000
"""In one frame. Reading them cannot be interrupted, and everyone else waits meanwhile."""
MAX_INTEGER = 2**53 - 1
"""The largest integer that every JSON reader keeps exactly."""
CLOSE_GOING_AWAY = 1001
CLOSE_INTERNAL_ERROR = 1011
CLOSE_REVOKED = 4401
Id = Annotated[str, Field(min_length=1, max_length=256, pattern=r"^[^\x00-\x1f]*$")]
"""An id or name given by a client: bounded, and safe for any database."""


def explained(advice: str) -> WrapValidator:
    """Put words in place of the error for a field's pattern, which would only quote it."""

    def validate(value: object, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(advice) from None

    return WrapValidator(validate)


class Params(BaseModel):
    """A command's parameters. An unknown one is an error, so that a typing slip is never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Result(BaseModel):
    """What a command answers. Later releases may add fields."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Constant(Result):
    """A result that is sent many times and can hold no secret, so it is encoded only once."""

    @cached_property
    def encoded(self) -> bytes:
        return self.model_dump_json().encode()


class Envelope(Result):
    """One event of a stream, as clients see it."""

    kind: Literal["event"] = "event"
    type: str
    session_id: str | None
    """Null on the runtime's stream."""
    task_id: str | None
    seq_no: int
    timestamp: str
    protocol_version: int = PROTOCOL_VERSION
    branch: str | None = Field(None, exclude_if=lambda branch: branch is None)
    """The sub-agent's conversation that it belongs to. Absent for the session's own."""
    truncated: bool = Field(False, exclude_if=lambda truncated: not truncated)
    """Present when `payload` is a preview. `session.payload` gives the whole."""
    payload: dict[str, Any]


class InvalidJson(AgentEvolverError):
    """The frame is not a JSON text."""

    code = "invalid_json"


class InvalidCommand(AgentEvolverError):
    """The frame is JSON, but not a command's envelope."""

    code = "invalid_command"


class UnsupportedProtocol(AgentEvolverError):
    """The client speaks a version of the protocol that this server does not."""

    code = "unsupported_protocol"


class UnknownMethod(AgentEvolverError):
    """No command has that name."""

    code = "unknown_method"


class Unauthorized(Forbidden):
    """The token is missing, wrong or revoked. Over HTTP this is 401."""


def error_types() -> dict[str, type[AgentEvolverError]]:
    """Return the class for each of the protocol's error codes."""
    kinds: list[type[AgentEvolverError]] = [AgentEvolverError, *AgentEvolverError.__subclasses__()]
    ours = [kind for kind in kinds if kind.__module__.startswith("agentevolver.") and "code" in vars(kind)]
    return {kind.code: kind for kind in reversed(ours)}
