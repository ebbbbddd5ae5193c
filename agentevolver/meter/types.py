"""Who pays for a request, what it used, and what limits that."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Final, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

from agentevolver.capability import Context, User
from agentevolver.model import ModelError, Reply, Request, Usage

from .amounts import dollars

if TYPE_CHECKING:
    from agentevolver.config import Redactor

Purpose: TypeAlias = Literal[
    "task",
    "schedule",
    "subagent",
    "summary",
    "memory",
    "examiner",
    "second_author",
    "trial",
    "learning",
    "probe",
]
SCHEDULE: Final = "schedule"
"""A task in a session with this source has this purpose."""


@dataclass(frozen=True, slots=True)
class Account:
    """Whom a request is charged to, and what for. If a context has one, all its requests use it."""

    user: User
    purpose: Purpose
    task_id: str = ""
    agent: str = ""
    component: str = ""
    """With `digest`, the version that is being checked, such as `tool/leap_year`."""
    digest: str = ""

    @classmethod
    def of(cls, ctx: Context, purpose: Purpose, component: str = "", digest: str = "") -> "Account":
        if outer := ctx.optional(cls):
            account = replace(outer, agent=ctx.agent or outer.agent)
            return replace(account, component=component, digest=digest) if component else account
        if ctx.source == SCHEDULE and purpose == "task":
            purpose = SCHEDULE
        return cls(ctx.user, purpose, ctx.task_id or "", ctx.agent or "", component, digest)


@dataclass(frozen=True, slots=True)
class Charge:
    """What one request used."""

    account: Account
    model: str
    usage: Usage
    answered: bool = True
    estimated: bool = False
    """Whether the tokens were counted here, because the provider did not say."""


@dataclass(frozen=True, slots=True)
class Measurement:
    """One request that has ended, as the meter's observers see it."""

    charge: Charge
    request: Request
    outcome: Reply | BaseException
    started_ns: int
    branch: str | None
    """The sub-agent's conversation that it was made in."""
    redactor: "Redactor"
    """`request` and `outcome` are not masked. This masks the server's secrets and a task's own key."""


@dataclass(frozen=True, slots=True)
class Selection:
    """Which charges are meant. `None` is any."""

    since_ms: int | None = None
    owner: str | None = None
    purpose: str | None = None
    model: str | None = None
    agent: str | None = None
    task_id: str | None = None
    component: str | None = None
    digest: str | None = None


class Spent(BaseModel):
    """The sums of some charges."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    requests: int = 0
    unanswered: int = 0
    """How many of the requests failed or were stopped."""
    estimated: int = 0
    """How many had their tokens estimated, because the provider did not say."""
    usage: Usage = Usage()


@dataclass(frozen=True, slots=True)
class Cap:
    """What the charges to one owner may come to in a UTC day."""

    usd: float
    owner: str

    def refusal(self, spent_usd: float) -> str:
        spent, cap = dollars(spent_usd), dollars(self.usd)
        return f"You have spent {spent} of today's {cap}. The cap resets at midnight UTC."


class CapReached(ModelError):
    """The meter refused a request. Neither a retry nor another model would help."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "quota")
