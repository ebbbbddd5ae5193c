"""What this module's commands answer. Clients import it, so it imports only data."""

from typing import Literal, Self

from agentevolver.approval import Mode
from agentevolver.event import timestamp
from agentevolver.model import Usage
from agentevolver.protocol import Envelope, Result

from .types import SessionStatus, SessionSummary, TaskStatus, TaskSummary


class OfferedWorkspace(Result):
    name: str
    description: str


class OfferedWorkspaces(Result):
    workspaces: list[OfferedWorkspace]


class FileEntry(Result):
    path: str
    """Relative to the workspace."""
    kind: Literal["file", "directory", "symlink", "other"]
    size_bytes: int
    modified_at: str


class FileTree(Result):
    entries: list[FileEntry]
    """Shallowest first; in each folder, folders first and then by name."""
    next_offset: int | None


class FileText(Result):
    text: str | None
    """Null if the file is not text. Line endings are `\\n`, whatever they are in the file."""
    encoding: str | None
    """What it was read as, such as `utf-8` or `cp932`. Null if the file is not text."""
    truncated: bool
    """Whether `text` is only the beginning. `workspace.download` gives the whole."""
    size_bytes: int
    media_type: str
    """Guessed from the name."""


class FileChunk(Result):
    data: str
    """In base64."""
    size_bytes: int
    """Of the whole file."""
    media_type: str
    next_offset: int | None
    """Null after the last chunk."""


class Uploaded(Result):
    path: str
    size_bytes: int
    """How many bytes have arrived, which is the next chunk's offset."""


class SessionInfo(Result):
    session_id: str
    name: str
    owner: str
    source: str
    workspace: str
    owns_workspace: bool
    """Whether the folder was made for this session, and so is deleted with it."""
    mode: Mode
    status: SessionStatus
    """`waiting` is a running task that has asked a person something."""
    task_id: str | None
    """The task that is running, or is next."""
    last_seq: int
    usage: Usage
    """Of all its tasks, the running one included."""
    created_at: str
    updated_at: str

    @classmethod
    def of(cls, summary: SessionSummary) -> Self:
        session = summary.session
        return cls(
            session_id=session.id,
            name=session.name,
            owner=session.owner.name,
            source=session.source,
            workspace=str(session.workspace),
            owns_workspace=session.owns_workspace,
            mode=summary.mode,
            status=summary.status,
            task_id=summary.task_id,
            last_seq=summary.last_seq,
            usage=summary.usage,
            created_at=timestamp(session.created_ms),
            updated_at=timestamp(session.updated_ms),
        )


class SessionPage(Result):
    sessions: list[SessionInfo]
    next_cursor: str | None


class SessionMatch(Result):
    session: SessionInfo
    seq_no: int
    """The latest event that matched, or 1 for the name."""
    excerpt: str


class SessionMatches(Result):
    matches: list[SessionMatch]
    next_cursor: str | None


class ContextUse(Result):
    used_tokens: int | None
    """In the last request and its reply. Null before the first reply, and just after a summary."""
    window_tokens: int | None
    """What that reply's model can hold, if it is known."""


class ExportPiece(Result):
    text: str
    """Join the pieces to get the whole. JSON Lines has one event a line, each with its whole payload."""
    next_cursor: str | None


class Subscribed(Result):
    last_seq: int
    """The stream's last event at this moment."""


class Unsubscribed(Result):
    unsubscribed: bool


class EventPage(Result):
    events: list[Envelope]
    """In ascending order."""
    has_more: bool
    """Whether more lie in the direction that was read."""


class PayloadChunk(Result):
    text: str
    """A piece of the payload's JSON. Join the pieces, then parse."""
    next_offset: int | None
    """Null after the last piece."""


class Submitted(Result):
    task_id: str
    """The new task, or the one that was steered."""


class Cancelled(Result):
    cancelled: bool
    """False if the task had ended already."""


class TaskInfo(Result):
    task_id: str
    session_id: str
    session_name: str
    owner: str
    seq_no: int
    """Where its `task.submitted` is."""
    title: str
    """How its request begins."""
    status: TaskStatus
    waiting: bool
    """Whether it waits for an approval or an answer."""
    agent: str
    model: str | None
    """Null unless the request named one."""
    usage: Usage
    submitted_at: str
    started_at: str | None
    finished_at: str | None

    @classmethod
    def of(cls, summary: TaskSummary) -> Self:
        task = summary.task
        return cls(
            task_id=task.id,
            session_id=task.session_id,
            session_name=summary.session_name,
            owner=summary.owner,
            seq_no=task.seq_no,
            title=task.title,
            status=task.status,
            waiting=summary.waiting,
            agent=task.agent,
            model=task.model,
            usage=summary.usage,
            submitted_at=timestamp(task.created_ms),
            started_at=timestamp(task.started_ms) if task.started_ms else None,
            finished_at=timestamp(task.finished_ms) if task.finished_ms else None,
        )


class TaskPage(Result):
    tasks: list[TaskInfo]
    next_cursor: str | None


class UsagePeriod(Result):
    start: str
    tasks: int
    usage: Usage


class UsageOverTime(Result):
    periods: list[UsagePeriod]
    """Oldest first, with no gaps. A task counts where it ended, and a running one in the last period."""
    total: Usage
