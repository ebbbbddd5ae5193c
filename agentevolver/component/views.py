"""What is kept of a component's use: crashes, recorded calls and counts."""

from pydantic import Field

from .types import (
    CallOutcome,
    Json,
    Record,
    VersionRef,
)


class ComponentFlag(Record):
    """A crash that did not roll the version back."""

    version: int
    digest: str
    reason: str
    recorded_call: str | None
    at: str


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
