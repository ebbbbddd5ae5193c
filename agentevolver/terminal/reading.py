"""Reading what the gateway sends into the models that it was written from."""

from collections.abc import Iterable
from typing import Any, Literal, Protocol, Self, TypeVar

from pydantic import ValidationError

from agentevolver.capability import AgentEvolverError, describe_invalid
from agentevolver.event import Payload, payload_types
from agentevolver.protocol import Envelope, UnknownMethod, UnsupportedProtocol

OTHER_RELEASE = "It may run another release of AgentEvolver: use the same one for both, and restart it."


class Readable(Protocol):
    """A pydantic model. It is a protocol so that `Paged` can ask for a model that also has a cursor."""

    @classmethod
    def model_validate(cls, obj: Any, *, extra: Literal["allow"]) -> Self: ...


class Paged(Readable, Protocol):
    @property
    def next_cursor(self) -> str | None: ...


M = TypeVar("M", bound=Readable)


def read_as(model: type[M], sent: dict[str, Any], what: str) -> M:
    """Fields that a later release has added are kept, so that `--json` prints them."""
    try:
        return model.model_validate(sent, extra="allow")
    except ValidationError as error:
        raise UnsupportedProtocol(
            f"Cannot read the gateway's {what} ({describe_invalid(error)}). {OTHER_RELEASE}"
        ) from None


def read_refusal(error: AgentEvolverError, method: str, params: Iterable[str]) -> AgentEvolverError:
    """Explain a refusal of the command itself or of a parameter's name, neither of which the user chose."""
    unknown = {f"{name}: Extra inputs are not permitted" for name in params}
    if isinstance(error, UnknownMethod) or unknown & set(error.message.split("; ")):
        return type(error)(
            f"The gateway refused {method} ({error.message}). {OTHER_RELEASE}", **error.details
        )
    return error


def read_payload(event: Envelope) -> Payload | None:
    """Return what an event says, or None if no imported class declares its type."""
    model = payload_types().get(event.type)
    return read_as(model, event.payload, f"{event.type} event") if model else None
