"""The cluster's settings, and all that passes through Temporal: ids, and nothing a person or model wrote."""

from collections.abc import Callable
from dataclasses import dataclass

from pydantic import Field

from agentevolver.config import Section
from agentevolver.session import Release


class ClusterSettings(Section):
    table = "cluster"
    restart_keys = frozenset({"takeover_s"})

    takeover_s: float = Field(
        15, ge=1, le=120, description="How long a worker may be silent before another takes its tasks."
    )


@dataclass(frozen=True, slots=True)
class SessionResources:
    """What a process keeps for sessions between their tasks: open environments and background jobs."""

    exist: Callable[[str], bool]
    release: Release


@dataclass(slots=True)
class WorkflowState:
    """One session's workflow. Later releases may only add fields with defaults, here and below."""

    session_id: str
    takeover_s: float
    task_id: str | None = None
    """The task that is probably next. The worker checks it against the database."""
    holder: str | None = None
    """The private queue of the worker that has the session's resources."""


@dataclass(frozen=True, slots=True)
class RunRequest:
    session_id: str
    task_id: str


@dataclass(frozen=True, slots=True)
class RunResult:
    """A worker's answer to a `RunRequest`. It names the same task again if that is still unfinished."""

    next_task_id: str | None
    holder: str | None


RUN_TASK = "run_task"
RELEASE = "release_session"
