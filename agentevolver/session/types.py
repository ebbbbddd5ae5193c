"""Sessions and tasks as they are stored, and the contract of a queue."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal, Protocol, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

from agentevolver.agent import TaskCancelled, TaskCompleted, TaskFailed
from agentevolver.approval import Mode
from agentevolver.capability import Context, User
from agentevolver.config import Section
from agentevolver.event import Payload
from agentevolver.model import Usage
from agentevolver.store import Row

TaskStatus = Literal["queued", "running", "completed", "failed", "cancelled"]
SessionStatus = Literal["idle", "queued", "running", "waiting"]
Ending = TaskCompleted | TaskFailed | TaskCancelled

Cursor = tuple[int, str]
"""A place in a list that runs from new to old: the time and id of the last item seen."""
NEWEST: Cursor = (2**62, "")

AfterTask = Callable[[Context, Ending], Awaitable[object]]
"""Follow-up work, given the context that the task's agent had."""


class ResourceHolder(Protocol):
    """Keeps something for sessions between their tasks, such as background jobs."""

    def holds(self, session_id: str) -> bool: ...

    async def release(self, session_id: str) -> None:
        """Let go of it all. It may be called more than once."""


Release = Callable[[str], Awaitable[object]]
"""Lets go of what a manager holds for the session with this id. It may be called more than once."""

WORKSPACES = "workspaces"
SCRATCH = "scratch"
"""The prefix of the temporary folder that a call without a session works in."""
SCHEDULED = "schedule"
"""The source of a schedule's runs. Lists and searches leave them out, unless that source is asked for."""


class TaskSettings(Section):
    table = "tasks"
    restart_keys = frozenset({"max_running"})

    max_running: int = Field(256, ge=1, description="How many tasks one process runs at once.")
    max_queued: int = Field(100, ge=1, description="How many unfinished tasks one session may have.")
    drain_s: float = Field(10, ge=0, description="How long running tasks get to finish at shutdown.")


class NamedWorkspace(BaseModel):
    """A folder that the operator offers. Whoever may use it can read and change all that is in it."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    path: Path
    description: str = Field("", max_length=500)
    users: tuple[str, ...] | None = None
    """Who may use it besides operators. `None` is everyone."""

    @field_validator("path")
    @classmethod
    def _is_absolute(cls, path: Path) -> Path:
        if not (path.is_absolute() or path.parts[:1] == ("~",)):
            raise ValueError("give an absolute path")
        return path

    def admits(self, user: User) -> bool:
        return user.is_operator or self.users is None or user.name in self.users


class WorkspaceSettings(Section):
    table = "workspaces"

    named: dict[str, NamedWorkspace] = Field({}, description="Folders offered to users, by name.")
    max_upload_mb: int = Field(1024, ge=0, description="The largest file that a client may upload.")
    max_fork_mb: int = Field(1024, ge=0, description="The largest workspace that a fork copies.")
    max_user_mb: int = Field(10_240, ge=0, description="How much disk one user's workspaces may take.")
    keep_calls_days: float = Field(
        7, ge=0, le=36_500, description="How long the log keeps calls that have no session."
    )


class ForkPoint(BaseModel):
    """The last event that a fork shares with the session that it came from."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    session_id: str
    seq_no: int


class SessionCreated(Payload):
    """Event 1 of every session."""

    type = "session.created"

    name: str
    workspace: str
    owner: str
    forked_from: ForkPoint | None = None


class SessionRenamed(Payload):
    """Someone gave the session a new name."""

    type = "session.renamed"

    name: str


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    name: str
    owner: User
    source: str
    workspace: Path
    owns_workspace: bool
    """Whether the folder was made for this session, and so goes when it does."""
    created_ms: int
    updated_ms: int
    borrowed: bool = False
    """Whether the folder was made under the home for something else of its owner's, such as a schedule."""

    @classmethod
    def from_row(cls, row: Row, home: Path) -> Self:
        return cls(
            id=row["id"],
            name=row["name"],
            owner=User(row["owner"], row["owner_role"], row["tenant"]),
            source=row["source"],
            workspace=_folder(home, row["id"], row["workspace"]),
            owns_workspace=row["workspace"] is None,
            created_ms=row["created_ms"],
            updated_ms=row["updated_ms"],
            borrowed=row["workspace"] is not None and not os.path.isabs(row["workspace"]),
        )


@lru_cache(maxsize=1024)  # Making a path costs more than finding the row, which every command does.
def _folder(home: Path, session_id: str, given: str | None) -> Path:
    return home / WORKSPACES / (given or session_id)  # An operator's folder is absolute, and so stands alone.


@dataclass(frozen=True, slots=True)
class SessionSummary:
    """A session, and how it stood at one moment."""

    session: Session
    mode: Mode
    status: SessionStatus
    task_id: str | None
    """The task that is running, or is next."""
    last_seq: int
    usage: Usage


@dataclass(frozen=True, slots=True)
class SearchMatch:
    """A session that a search found, and the latest event in it that matched."""

    summary: SessionSummary
    seq_no: int
    excerpt: str


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    session_id: str
    seq_no: int
    status: TaskStatus
    title: str
    agent: str
    model: str | None
    attended: bool
    generation: int | None
    cancel_requested: bool
    created_ms: int
    started_ms: int | None
    finished_ms: int | None
    submitter: str | None
    """None for a task from 0.1.0."""

    @property
    def is_one_call(self) -> bool:
        return not self.agent

    @classmethod
    def from_row(cls, row: Row) -> Self:
        return cls(
            id=row["id"],
            session_id=row["session_id"],
            seq_no=row["seq_no"],
            status=row["status"],
            title=row["title"],
            agent=row["agent"],
            model=row["model"],
            attended=bool(row["attended"]),
            generation=row["generation"],
            cancel_requested=bool(row["cancel_requested"]),
            created_ms=row["created_ms"],
            started_ms=row["started_ms"],
            finished_ms=row["finished_ms"],
            submitter=row["submitter"],
        )


@dataclass(frozen=True, slots=True)
class TaskSummary:
    """A task, and how it stood at one moment."""

    task: Task
    session_name: str
    owner: str
    waiting: bool
    """Whether it has put a request to a person, who has not answered."""
    usage: Usage


@dataclass(frozen=True, slots=True)
class PeriodSpending:
    """What one period cost, and how many tasks ended in it. Running ones count in the present period."""

    start_ms: int
    tasks: int
    usage: Usage


class TaskQueue(Protocol):
    """Sees to it that `TaskWorker.run_next` is called for each session with work, by one caller at a time."""

    async def start(self) -> None:
        """Pick up the sessions that have unfinished tasks."""

    async def wake(self, session_id: str) -> None:
        """Note that a task has been stored for this session. It may be said twice."""

    async def interrupt(self, session_id: str, task_id: str) -> None:
        """Have `TaskWorker.interrupt` called wherever this task runs. Its cancellation is stored already."""

    async def release(self, session_id: str) -> None:
        """Stop what a session's ended tasks have left running, wherever that is. It is being deleted."""

    async def close(self) -> None:
        """Take no more tasks, await `TaskWorker.drain`, cancel the remaining calls, and close the worker."""
