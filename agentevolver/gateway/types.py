"""The gateway's settings, and what modules tell the process that serves it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol

from pydantic import (
    Field,
)

from agentevolver.capability import User
from agentevolver.config import Section
from agentevolver.protocol import Params, explained

_Origin = Annotated[
    str,
    Field(pattern=r"^\w[\w+.-]*://[^/\s]+/?$"),
    explained("write a scheme and a host with no path, such as https://agents.example.com"),
]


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
        None,
        ge=0,
        description="What each user may spend on models in a UTC day. Default: no cap. Operators are exempt "
        "unless include_operators is set.",
    )
    connections: int = Field(64, gt=0, description="Connections and HTTP streams that each user may hold.")
    include_operators: bool = Field(False, description="Apply these limits to operators too.")
    users: dict[str, UserLimits] = Field({}, description="Limits for named users, operators included.")

    def applied_to(self, user: User, name: str) -> Any:
        """Return the limit of this name that holds for a user, or `None` if none does."""
        if (own := getattr(self.users.get(user.name), name, None)) is not None:
            return own
        return getattr(self, name) if self.include_operators or not user.is_operator else None


Action = Literal["command", "connection", "task"]


class RateLimiter(ABC):
    """A limit that holds as well as those in `[limits]`. It is never asked about an operator."""

    @abstractmethod
    async def admit(self, user: User, action: Action) -> float | None:
        """Return None to let a user go ahead, or else how many seconds they must wait."""


class UnfinishedWork(Protocol):
    """Work that a gateway which a command started must stay for."""

    async def unfinished(self) -> bool:
        """Whether there is any that another gateway would have to take over."""

    async def busy(self) -> bool:
        """Whether there is any at all."""


@dataclass(frozen=True, slots=True)
class Hosting:
    """The process that serves a gateway, as `wire_server` sees it."""

    on_demand: bool
    """A command started it, for itself alone. It opens no other way in, and exits when it is idle."""
    work: list[UnfinishedWork] = field(default_factory=list)
    ports: dict[str, int] = field(default_factory=dict)
    """Other ports that modules have opened, by what is served there. They are printed at the start."""
