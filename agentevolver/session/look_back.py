"""What a reader of a session's latest events needs to know of the earlier ones."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from agentevolver.agent import (
    TERMINAL,
    CompactionCompleted,
    MessageCompleted,
    MessageStarted,
    TaskStarted,
    TaskSubmitted,
)
from agentevolver.approval import ApprovalRequested, ApprovalResolved
from agentevolver.capability import NotFound
from agentevolver.event import Event, find_events
from agentevolver.model import Usage
from agentevolver.store import Transaction
from agentevolver.tool import ToolCompleted

from .search_text import one_line
from .tasks import TITLE_CHARS
from .types import Task, TaskStatus

MAX_EVENTS_SEARCHED = 2000
"""A to-do list or a reply is looked for among this many events of its type."""
_EVENTS_AT_ONCE = 100
_STATUSES: dict[str, TaskStatus] = {
    "task.completed": "completed",
    "task.failed": "failed",
    "task.cancelled": "cancelled",
}


@dataclass(frozen=True, slots=True)
class ContextSize:
    model: str
    tokens: int


def still_open(tx: Transaction, session_id: str, before_seq: int) -> list[Event]:
    """Return the earlier events that still hold at `before_seq`, the most needed first."""
    asking: dict[str, Event] = {}
    tasks: dict[str | None, Event] = {}
    types = (TaskSubmitted.type, TaskStarted.type, *TERMINAL, ApprovalRequested.type, ApprovalResolved.type)
    for event in find_events(tx, session_id, types, before_seq=before_seq):
        if event.type == ApprovalRequested.type:
            asking[event.payload["approval_id"]] = event
        elif event.type == ApprovalResolved.type:
            asking.pop(event.payload["approval_id"], None)
        elif event.type in TERMINAL:
            tasks.pop(event.task_id, None)
        else:
            tasks[event.task_id] = event
    results = _backwards(tx, session_id, (ToolCompleted.type,), before_seq)
    return [*asking.values(), *islice(filter(_sets_todos, results), 1), *tasks.values()]


def context_size(tx: Transaction, session_id: str) -> ContextSize | None:
    """Return what the last request and its reply held, or `None` if a summary has since replaced that."""
    tokens = None
    types = (MessageStarted.type, MessageCompleted.type, CompactionCompleted.type)
    for event in _backwards(tx, session_id, types, None):
        if event.type == CompactionCompleted.type:
            break
        if event.type == MessageCompleted.type:
            usage = Usage.model_validate(event.payload["usage"])
            tokens = usage.input_tokens + usage.output_tokens
        elif tokens is not None:
            return ContextSize(event.payload["model"], tokens)
    return None


def inherited_task(tx: Transaction, session_id: str, task_id: str) -> tuple[Task, Usage]:
    """Describe a task from a fork's copy of its events. Its row, if any is left, is the original's."""
    types = (TaskSubmitted.type, TaskStarted.type, *TERMINAL)
    events = find_events(tx, session_id, types, task_id=task_id)
    if not events or events[-1].type not in TERMINAL:
        raise NotFound("There is no such task.")
    request, ending = events[0].payload, events[-1]
    task = Task(
        id=task_id,
        session_id=session_id,
        seq_no=events[0].seq_no,
        status=_STATUSES[ending.type],
        title=one_line(request["content"], TITLE_CHARS),
        agent=request["agent"],
        model=request.get("model"),
        attended=True,
        generation=None,
        cancel_requested=False,
        created_ms=events[0].time_ms,
        started_ms=next((each.time_ms for each in events if each.type == TaskStarted.type), None),
        finished_ms=ending.time_ms,
        submitter=None,
    )
    return task, Usage.model_validate(ending.payload.get("usage", {}))


def _backwards(
    tx: Transaction, session_id: str, types: Collection[str], before_seq: int | None
) -> Iterator[Event]:
    """Yield the session's own events of these types, and no sub-agent's, from the newest."""
    for _ in range(MAX_EVENTS_SEARCHED // _EVENTS_AT_ONCE):
        events = find_events(
            tx, session_id, types, before_seq=before_seq, newest_first=True, limit=_EVENTS_AT_ONCE
        )
        yield from (event for event in events if event.branch is None)
        if len(events) < _EVENTS_AT_ONCE:
            return
        before_seq = events[-1].seq_no


def _sets_todos(result: Event) -> bool:
    payload = result.payload
    return payload.get("name") == "todo" and payload["success"] and not payload.get("parent_call_id")
