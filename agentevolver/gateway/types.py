"""What crosses the wire, the limits on it, and the gateway's settings."""

from functools import cached_property
from pathlib import Path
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
from agentevolver.config import Section

PROTOCOL_VERSION = 1
MAX_INCOMING_BYTES = 4 * 1024 * 1024
MAX_OUTGOING_BYTES = 1024 * 1024
MAX_DEPTH = 64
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


_Origin = Annotated[
    str,
    Field(pattern=r"^\w[\w+.-]*://[^/\s]+/?$"),
    explained("write a scheme and a host with no path, such as https://agents.example.com"),
]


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


class GatewaySettings(Section):
    table = "gateway"
    restart_keys = frozenset({"host", "port", "tls_cert", "tls_key", "log_format"})

    host: str = Field("127.0.0.1", min_length=1, description="The address to listen on.")
    port: int = Field(9876, ge=0, le=65535, description="The port to listen on; 0 takes any free one.")
    allow_origins: tuple[_Origin, ...] = Field(
        (), description="Web origins to admit besides the server's own, such as https://agents.example.com."
    )
    tls_cert: Path | None = Field(None, description="A PEM certificate chain. Turns TLS on.")
    tls_key: Path | None = Field(None, description="Its private key, if that is in another file.")
    idle_exit_s: float = Field(20, gt=0, description="How long a gateway that a command started may idle.")
    log_level: Literal["debug", "info", "warning", "error"] = Field("info", description="The least logged.")
    log_format: Literal["auto", "json", "text"] = Field(
        "auto", description="auto writes text to a terminal and JSON Lines to anything else."
    )


class HttpSettings(Section):
    table = "http"
    restart_keys = frozenset({"port"})

    port: int | None = Field(
        None, ge=0, le=65535, description="Serve the HTTP API on this port; 0 takes any. Default: off."
    )
    heartbeat_s: float = Field(15, gt=0, description="The longest silence on a stream.")


class UserLimits(Params):
    """One user's own limits, in place of everyone's."""

    commands_per_minute: int | None = Field(None, gt=0)
    tasks_per_hour: int | None = Field(None, gt=0)
    daily_spend_usd: float | None = Field(None, ge=0)
    connections: int | None = Field(None, gt=0)


class LimitSettings(Section):
    table = "limits"

    commands_per_minute: int = Field(1200, gt=0, description="Commands that each user may send a minute.")
    tasks_per_hour: int = Field(300, gt=0, description="Tasks that each user may submit an hour.")
    daily_spend_usd: float | None = Field(
        None, ge=0, description="What each user may spend on models in a UTC day. Default: no cap."
    )
    connections: int = Field(64, gt=0, description="Connections and HTTP streams that each user may hold.")
    include_operators: bool = Field(False, description="Apply these limits to operators too.")
    users: dict[str, UserLimits] = Field({}, description="Limits for named users, operators included.")
