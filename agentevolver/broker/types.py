"""What one call may do on the network, and the record of what it did."""

import base64
import hashlib
import json
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

from agentevolver.capability import InvalidRequest
from agentevolver.config import Section

from .hosts import checked_hosts

READS = ("GET", "HEAD", "OPTIONS")
MAX_RECORDED_BYTES = 256 * 1024
"""For the bodies of one call together. What passes it is still delivered, but is recorded cut short."""
MAX_RECORDED_EXCHANGES = 100

Sends = Literal["all", "reads", "nothing"]
RefusalReason = Literal["host", "write", "unanswered", "secret", "limit", "unreachable"]


class NetworkSettings(Section):
    table = "network"

    allow_hosts: tuple[str, ...] = Field(
        (), description="Hosts that commands and fetch_page reach without asking, such as *.npmjs.org."
    )
    allow_private: tuple[str, ...] = Field(
        (),
        description="Host names and networks, such as 10.0.0.0/8, for which a private address is expected.",
    )

    @field_validator("allow_hosts")
    @classmethod
    def _are_hosts(cls, hosts: tuple[str, ...]) -> tuple[str, ...]:
        try:
            return checked_hosts(hosts)
        except InvalidRequest as error:
            raise ValueError(error.message) from None


class HttpMessage(BaseModel):
    """What a request and a reply have in common. Where a secret was, its stand-in is."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    headers: dict[str, str] = Field(default_factory=dict)
    """By their names in lower case, without those that only frame the message."""
    body: str = ""
    binary: bool = False
    """The body is not UTF-8, and is given in Base64."""
    truncated: bool = False
    """Only the body's start was kept."""

    @property
    def content(self) -> bytes:
        return base64.b64decode(self.body) if self.binary else self.body.encode(errors="replace")

    def with_content(self, content: bytes, max_bytes: int | None = None) -> Self:
        kept = content[:max_bytes]
        try:
            content.decode()
            body, binary = kept.decode(errors="ignore"), False
        except UnicodeDecodeError:
            body, binary = base64.b64encode(kept).decode(), True
        truncated = self.truncated or len(kept) < len(content)
        return self.model_copy(update={"body": body, "binary": binary, "truncated": truncated})

    def with_json(self, value: Any) -> Self:
        headers = {"content-type": "application/json", **self.headers}
        return self.model_copy(update={"headers": headers, "body": json.dumps(value), "binary": False})


class HttpRequest(HttpMessage):
    method: str
    url: str

    @property
    def is_write(self) -> bool:
        return self.method not in READS


class HttpReply(HttpMessage):
    status: int = Field(200, ge=200, le=999)


class Exchange(BaseModel):
    """A request and what became of it."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    request: HttpRequest
    reply: HttpReply | None = None
    """`None` if it was refused, or if no reply came."""
    sent: bool = False
    """Whether it went out to the real server. If not, the reply was a prepared one."""


class Refusal(BaseModel):
    """A request that the broker did not pass on, or could not get a reply to."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    reason: RefusalReason
    """`unanswered`: it needed a prepared answer, and had none. `unreachable` is not the code's fault."""
    host: str
    message: str
    """A sentence for the model, which names the host."""
    request: HttpRequest | None = None


@dataclass(frozen=True, slots=True)
class Access:
    """What one call may do. A request must pass `hosts` and `writes` even if it has a prepared answer."""

    hosts: tuple[str, ...] = ()
    writes: bool = False
    secrets: tuple[str, ...] = ()
    """Their names. A value is looked up only when a request that holds its stand-in goes out."""
    answers: tuple[Exchange, ...] = ()
    """Tried first. One with no reply, or with a reply that was cut short, answers nothing."""
    sends: Sends = "all"
    """Which of the requests that have no prepared answer go out."""


def stand_in(name: str) -> str:
    """Return what confined code holds in place of a secret. It is the same everywhere, and no secret."""
    return f"stand-in-for-{name}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
