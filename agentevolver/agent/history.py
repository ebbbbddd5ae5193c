"""The model's reading of the log. No I/O: events go in, messages come out."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from agentevolver.event import Event, Payload
from agentevolver.model import Image, Message, Stop, ToolCall, ToolResult, Usage
from agentevolver.tool import ToolCompleted, ToolStarted

from .events import (
    TERMINAL,
    MessageCompleted,
    MessageDiscarded,
    MessageStarted,
    TaskStarted,
    TaskSteered,
    TaskSubmitted,
)

MAX_RESULT_CHARS = 120_000
_CUT_SHORT = "your reply was cut short, so the arguments may be incomplete. Send it again, in smaller parts."


@dataclass(slots=True)
class _Round:
    """A reply whose calls do not all have results yet."""

    calls: dict[str, ToolCall]
    started: set[str] = field(default_factory=set)
    results: dict[str, ToolResult] = field(default_factory=dict)


class History:
    """One branch of one session. Feed it that branch's events, in order."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.messages: list[Message] = []
        self.read_seq = 0
        self.task_id: str | None = None
        self.steps = 0
        """How many replies the latest task has had."""
        self.usage = Usage()
        self.last_reply: MessageCompleted | None = None
        """The latest task's last reply, if nothing has been said since."""
        self.open_message: MessageStarted | None = None
        self._round: _Round | None = None
        self._queued: dict[str | None, Message] = {}
        self._steering: list[tuple[int, Message]] = []
        self.read(events)

    @property
    def owed(self) -> list[ToolCall]:
        """The calls that still need a result, in call order."""
        if self._round is None:
            return []
        return [call for call in self._round.calls.values() if call.id not in self._round.results]

    def has_started(self, call: ToolCall) -> bool:
        return self._round is not None and call.id in self._round.started

    def context(self) -> list[Message]:
        """Return what the model is shown next."""
        return [*self.messages, *(message for _, message in self._steering)]

    @property
    def answer(self) -> MessageCompleted | None:
        """The reply that ends the task, once there is one that has seen every message."""
        reply = self.last_reply
        if reply is None or reply.message.calls or reply.stop is Stop.PAUSE or self._steering:
            return None
        return reply

    def read(self, events: Iterable[Event]) -> None:
        for event in events:
            self._apply(event)
            self.read_seq = event.seq_no

    def loose_ends(self, reason: str) -> list[Payload]:
        """Return the events that close an open reply and answer every owed call, when a task stops early."""
        ends: list[Payload] = []
        if self.open_message is not None:
            ends.append(MessageDiscarded(message_id=self.open_message.message_id, reason=reason))
        for call in self.owed:
            if self.has_started(call):
                fate = "This call was stopped while it ran, and may have had part of its effect."
            else:
                fate = "This call was not run."
                ends.append(ToolStarted(call_id=call.id, name=call.name, arguments=call.arguments))
            ends.append(
                ToolCompleted(call_id=call.id, name=call.name, success=False, message=f"{reason} {fate}")
            )
        return ends

    def _apply(self, event: Event) -> None:
        match event.type:
            case TaskSubmitted.type:
                self._queued[event.task_id] = event.parse(TaskSubmitted).message
            case TaskStarted.type:
                self._begin(event.task_id, self._queued.pop(event.task_id))
            case TaskSteered.type:
                self._steering.append((event.seq_no, event.parse(TaskSteered).message))
            case MessageStarted.type:
                self.open_message = event.parse(MessageStarted)
                self._admit_steering(self.open_message.read_seq)
            case MessageDiscarded.type:
                self.open_message = None
            case MessageCompleted.type:
                self._replied(event.parse(MessageCompleted))
            case ToolStarted.type if self._round is not None and event.task_id == self.task_id:
                self._round.started.add(event.payload["call_id"])
            case ToolCompleted.type if event.task_id == self.task_id:
                self._answered(event.parse(ToolCompleted))
            case kind if kind in TERMINAL:
                self._queued.pop(event.task_id, None)

    def _begin(self, task_id: str | None, request: Message) -> None:
        self._close_round()
        self._admit_steering(self.read_seq)
        self.messages.append(request)
        self.task_id, self.steps, self.usage = task_id, 0, Usage()
        self.last_reply = self.open_message = None

    def _admit_steering(self, read_seq: int) -> None:
        """Place each steering message where the model first saw it, not where it fell in the log."""
        while self._steering and self._steering[0][0] <= read_seq:
            self.messages.append(self._steering.pop(0)[1])
            self.last_reply = None

    def _replied(self, reply: MessageCompleted) -> None:
        self._close_round()
        self.messages.append(reply.message)
        self.steps += 1
        self.usage += reply.usage
        self.last_reply, self.open_message = reply, None
        calls = reply.message.calls
        if reply.stop is not Stop.TOOL_USE:
            # A reply that was cut short can hold a call whose partial arguments still parse.
            calls = tuple(call.model_copy(update={"error": _CUT_SHORT}) for call in calls)
        if calls:
            self._round = _Round({call.id: call for call in calls})

    def _answered(self, result: ToolCompleted) -> None:
        if self._round is None or result.call_id not in self._round.calls:
            return
        self._round.results[result.call_id] = ToolResult(
            call_id=result.call_id,
            name=result.name,
            content=_bounded(result.content),
            success=result.success,
            images=tuple(Image(media_type=each.media_type, data=each.data) for each in result.images),
        )
        if not self.owed:
            self._close_round()

    def _close_round(self) -> None:
        """Add the results in call order. Any that are missing are filled in when a request is built."""
        round_, self._round = self._round, None
        if round_ is not None and round_.results:
            results = tuple(round_.results[each] for each in round_.calls if each in round_.results)
            self.messages.append(Message(role="tool", parts=results))


def read_branches(events: Iterable[Event]) -> dict[str | None, History]:
    """Read each conversation among these events: the session's own, and its sub-agents'."""
    histories: dict[str | None, History] = {}
    for event in events:
        if event.branch not in histories:
            histories[event.branch] = History()
        histories[event.branch].read([event])
    return histories


def _bounded(content: str) -> str:
    if len(content) <= MAX_RESULT_CHARS:
        return content
    return (
        f"{content[:MAX_RESULT_CHARS]}\n[{len(content) - MAX_RESULT_CHARS:,} more characters were left out]"
    )
