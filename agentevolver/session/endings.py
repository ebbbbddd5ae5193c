"""What a stretch of the log leaves open, and the events that would close it. No I/O."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import inf
from typing import NamedTuple

from agentevolver.agent import (
    TERMINAL,
    AgentStarted,
    MessageDelta,
    MessageDiscarded,
    MessageStarted,
    TaskCancelled,
    TaskSubmitted,
    read_branches,
)
from agentevolver.approval import ApprovalRequested, ApprovalResolved
from agentevolver.event import Event, Payload
from agentevolver.model import Usage
from agentevolver.tool import ToolCompleted, ToolStarted


class MissingEvent(NamedTuple):
    """An event that the log lacks, and where it belongs."""

    payload: Payload
    task_id: str | None
    branch: str | None


def stop_task(
    events: Iterable[Event], task_id: str, reason: str, lost: Mapping[str, Usage] | None = None
) -> tuple[list[MissingEvent], Usage]:
    """Given a task's events, return what closes its replies and calls, sub-agents' first, and its usage."""
    histories = read_branches(events)
    owed = [
        MissingEvent(payload, task_id, branch)
        for branch, history in reversed(histories.items())
        for payload in history.closing_events(reason, lost)
    ]
    stopped = (each.payload.usage for each in owed if isinstance(each.payload, MessageDiscarded))
    return owed, sum((*(history.usage for history in histories.values()), *filter(None, stopped)), Usage())


def first_open_reply(events: Iterable[Event], owed: Iterable[MissingEvent]) -> int | None:
    """Return where the earliest of the replies that are being stopped began, if there is one."""
    stopped = {each.payload.message_id for each in owed if isinstance(each.payload, MessageDiscarded)}
    starts = (event for event in events if event.type == MessageStarted.type)
    return next((event.seq_no for event in starts if event.payload["message_id"] in stopped), None)


def with_written_text(
    owed: Iterable[MissingEvent], events: Iterable[Event], max_chars: int | None = None
) -> list[MissingEvent]:
    """Give each reply that is being stopped the text of its deltas, which a later reader skips."""
    pieces: defaultdict[str, list[str]] = defaultdict(list)
    for delta in (event.parse(MessageDelta) for event in events if event.type == MessageDelta.type):
        if delta.part == "text":
            pieces[delta.message_id].append(delta.text)
    return [
        each._replace(
            payload=each.payload.model_copy(
                update={"text": "".join(pieces[each.payload.message_id])[:max_chars]}
            )
        )
        if isinstance(each.payload, MessageDiscarded)
        else each
        for each in owed
    ]


def stop_everything(events: Sequence[Event], reason: str) -> Iterator[MissingEvent]:
    """Yield what makes a log that was cut off at any event whole: no request, call or task stays open."""
    for event in _unanswered(events, ApprovalRequested, ApprovalResolved, "approval_id"):
        answer = ApprovalResolved(approval_id=event.payload["approval_id"], decision="cancelled")
        yield MissingEvent(answer, event.task_id, event.branch)
    by_task: defaultdict[str | None, list[Event]] = defaultdict(list)
    for event in events:
        by_task[event.task_id].append(event)
    yield from stop_direct_calls(by_task.pop(None, []), reason)
    for task_id, its_events in by_task.items():
        types = {event.type for event in its_events if event.branch is None}
        if task_id is not None and TaskSubmitted.type in types and types.isdisjoint(TERMINAL):
            owed, usage = stop_task(its_events, task_id, reason)
            yield from owed
            yield MissingEvent(TaskCancelled(usage=usage), task_id, None)


def stop_direct_calls(events: Sequence[Event], reason: str, before_ms: float = inf) -> Iterator[MissingEvent]:
    """Given events outside any task, yield a result for each open call that began before then."""
    for event in reversed(_unanswered(events, ToolStarted, ToolCompleted, "call_id")):
        if event.time_ms < before_ms:
            call = event.parse(ToolStarted)
            result = ToolCompleted(
                call_id=call.call_id,
                name=call.name,
                success=False,
                message=reason,
                parent_call_id=call.parent_call_id,
            )
            yield MissingEvent(result, None, event.branch)


def only_waits(events: Sequence[Event]) -> bool:
    """Whether a task, given its events, has asked a person something and is doing nothing else meanwhile."""
    asking = _unanswered(events, ApprovalRequested, ApprovalResolved, "approval_id")
    held_up = {(event.branch, event.payload["call_id"]) for event in asking}
    for event in events:
        if event.type == AgentStarted.type:  # A delegating call is only as busy as its sub-agent.
            held_up.add((event.payload["parent_branch"], event.payload["call_id"]))
    return bool(asking) and not any(
        history.open_message is not None
        or any(history.has_started(call) and (branch, call.id) not in held_up for call in history.owed)
        for branch, history in read_branches(events).items()
    )


def _unanswered(
    events: Iterable[Event], opens: type[Payload], closes: type[Payload], key: str
) -> list[Event]:
    waiting: dict[str, Event] = {}
    for event in events:
        if event.type == opens.type:
            waiting[event.payload[key]] = event
        elif event.type == closes.type:
            waiting.pop(event.payload[key], None)
    return list(waiting.values())
