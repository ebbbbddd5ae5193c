"""Sessions and tasks as they are stored, and the contract of a queue."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, Self

from pydantic import Field

from agentevolver.capability import User
from agentevolver.config import Section
from agentevolver.event import Payload
from agentevolver.store import Row

TaskStatus = Literal["queued", "running", "completed", "failed", "cancelled"]
WORKSPACES = "workspaces"


class TaskSettings(Section):
    table = "tasks"
    restart_keys = frozenset({"max_running"})

    max_running: int = Field(256, ge=1, description="How many tasks one process runs at once.")
    max_queued: int = Field(100, ge=1, description="How many unfinished tasks one session may have.")
    drain_s: float = Field(10, ge=0, description="How long running tasks get to finish at shutdown.")


class SessionCreated(Payload):
    """Event 1 of every session."""

    type = "session.created"

    name: str
    workspace: str
    owner: str


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    name: str
    owner: User
    source: str
    workspace: Path
    created_ms: int
    updated_ms: int

    @classmethod
    def from_row(cls, row: Row, home: Path) -> Self:
        return cls(
            id=row["id"],
            name=row["name"],
            owner=User(row["owner"], row["owner_role"], row["tenant"]),
            source=row["source"],
            workspace=Path(row["workspace"] or home / WORKSPACES / row["id"]),
            created_ms=row["created_ms"],
            updated_ms=row["updated_ms"],
        )


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    session_id: str
    seq_no: int
    status: TaskStatus
    agent: str
    model: str | None
    attended: bool
    generation: int | None
    cancel_requested: bool

    @classmethod
    def from_row(cls, row: Row) -> Self:
        return cls(
            id=row["id"],
            session_id=row["session_id"],
            seq_no=row["seq_no"],
            status=row["status"],
            agent=row["agent"],
            model=row["model"],
            attended=bool(row["attended"]),
            generation=row["generation"],
            cancel_requested=bool(row["cancel_requested"]),
        )


class TaskQueue(Protocol):
    """Sees to it that `Worker.run_next` is called for each session with work, by one caller at a time."""

    async def start(self) -> None:
        """Pick up the sessions that have unfinished tasks."""

    async def wake(self, session_id: str) -> None:
        """Note that a task has been stored for this session."""

    async def interrupt(self, session_id: str, task_id: str) -> None:
        """Have `Worker.interrupt` called wherever this task runs. Its cancellation is stored already."""

    async def close(self) -> None:
        """Let running tasks finish for a while, and leave the rest resumable."""
