"""A component in use: its flag, its users, its reach, its calls and their counts."""

from typing import Literal

from pydantic import Field

from .types import (
    CallOutcome,
    Grants,
    Json,
    Record,
    VersionRef,
)


class ComponentFlag(Record):
    """A crash that did not roll the live version back, or a held-out case that it fails."""

    version: int
    digest: str
    cause: Literal["crash", "case"] = "crash"
    reason: str
    recorded_call: str | None
    at: str


class Dependent(Record):
    """Something that uses a component."""

    kind: str
    """`tool` or `environment`, or another module's word, such as `schedule`."""
    name: str
    id: str | None = None
    """If its name does not identify it."""
    owner: str | None = None
    """If it has one, only they and operators are told of it."""
    through: str | None = None
    """The component that it calls, if it does not call this one itself."""

    def __str__(self) -> str:
        return f"the {self.kind} {self.name}" + (f" (through {self.through})" if self.through else "")


class UsedTool(Record):
    """A tool that a version may call."""

    name: str
    through: str | None
    """The used tool that calls it, if the version does not itself."""
    exists: bool
    mutates: bool
    allows: tuple[str, ...]
    """What its grants allow, a sentence each."""
    component: VersionRef | None
    """The version that answers, if it is evolved."""


class Reach(Record):
    """The effects and grants of a version, summed with those of all that it uses."""

    uses: tuple[UsedTool, ...]
    mutates: bool
    grants: Grants


class RecordedCall(VersionRef):
    """A real call, kept for replay or repair."""

    recorded_call: str
    session_id: str | None
    call_id: str | None
    outcome: CallOutcome
    arguments: Json
    files: list[str]
    omitted_files: list[str] = Field(default_factory=list)
    """Those that it named, and that were too large to keep or could not be read."""
    requests: tuple[str, ...] = ()
    """What it asked of its hosts, a line each."""
    result: str
    """The answer, or what went wrong."""
    kept: bool
    """It caused a rollback, so every later version must survive it."""
    at: str


class UsageCounts(Record):
    calls: int
    refusals: int
    crashes: int
    mean_ms: float
    max_ms: float


class UsagePoint(UsageCounts):
    """The calls of one hour or day. Those without calls are left out."""

    at: str


class VersionUsage(UsageCounts):
    """How one version has been used, by every route."""

    version: int
    digest: str
    last_used_at: str
    sessions: int
    """How many sessions besides its author's have used it."""
    series: list[UsagePoint]
