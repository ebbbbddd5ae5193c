"""The model's reading of the log. No I/O: events go in, and out comes what to do next."""

from collections.abc import Iterable, Mapping

from agentevolver.approval import ApprovalRequested, ApprovalResolved
from agentevolver.capability import with_pauses
from agentevolver.config import REDACTED
from agentevolver.event import Event, Payload
from agentevolver.model import Image, Message, Stop, Text, Thinking, ToolCall, Usage
from agentevolver.tool import SeenFiles, ToolCompleted, ToolStarted

from .conversation import BYTES_PER_TOKEN, Conversation, without_images
from .events import (
    TERMINAL,
    AgentCompleted,
    AgentStarted,
    CompactionCompleted,
    CompactionStarted,
    HistoryImported,
    HistoryNoted,
    MessageCompleted,
    MessageDiscarded,
    MessageRejected,
    MessageStarted,
    PromptFixed,
    PromptUpdated,
    TaskBudget,
    TaskFailed,
    TaskRendered,
    TaskStarted,
    TaskSteered,
    TaskSubmitted,
)
from .offering import wanted_by
from .prompt import FixedPrompt
from .rounds import OpenRound, RepeatCounter

_CUT_SHORT = (Stop.PAUSE, Stop.CONTEXT_FULL)
_STOPPED = "(Your reply was stopped there, before it was finished.)"


class History:
    """One branch of one session. Feed it that branch's events, in order."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.conversation = Conversation()
        self.read_seq = 0
        self.size_bytes = 0
        """About how much it holds."""
        self.model: str | None = None
        """The model that was last named in this session."""
        self.delegation: AgentStarted | None = None
        """What began this branch, if it is a sub-agent's. `ending` is what closed it."""
        self.ending: AgentCompleted | None = None
        self.prompt: FixedPrompt | None = None
        """What each request begins with. `None` before the first, and after a summary."""
        self.wanted_tools: set[str] = set()
        self.skills: dict[str, tuple[int, str]] = {}
        """The text of each skill that was loaded, oldest first, with the number of its round."""
        self.files = SeenFiles()
        self.submitted = TaskSubmitted(content="", agent="")
        """The request of the task that was last started. A sub-agent's branch has none."""
        self._earlier_model: str | None = None
        self._round: OpenRound | None = None
        self._queued: dict[str | None, TaskSubmitted] = {}
        self._steering: list[tuple[int, Message]] = []
        self._nested: dict[str, ToolStarted] = {}
        self._asked_for: dict[str, str] = {}
        self._reset(None, Message.user(""))
        self.read(events)

    def _reset(self, task_id: str | None, request: Message) -> None:
        """Begin the count of all that belongs to one task."""
        self.task_id = task_id
        self.request = request
        self.request_seq = self.read_seq
        self.rendered = False
        self.summary_only = False
        """Whether the task only summarises what came before it. Its request is no message."""
        self.steps = 0
        self.usage = Usage()
        self.rejections = 0
        """How many replies have been sent back since the last one that made a call."""
        self.asked_about_call = False
        """Whether one was sent back for holding a call as text."""
        self.repeats = RepeatCounter()
        self.overflowed = False
        """Whether the provider has said that the window is full, and no summary has come since."""
        self.compactions = 0
        """How many summaries there have been since the model last got a reply out."""
        self.last_reply: MessageCompleted | None = None
        """The task's last reply, if nothing has been said since."""
        self.open_message: MessageStarted | CompactionStarted | None = None

    @property
    def messages(self) -> list[Message]:
        return self.conversation.messages

    @property
    def budget(self) -> TaskBudget:
        return self.submitted.budget or TaskBudget()

    @property
    def owed(self) -> list[ToolCall]:
        """The calls that still need a result, in call order."""
        return self._round.owed if self._round else []

    @property
    def recurring(self) -> set[str]:
        """The tools that the model keeps calling for the same result, unless a person has spoken since."""
        return set() if self._steering else self.repeats.recurring

    def has_started(self, call: ToolCall) -> bool:
        return self._round is not None and call.id in self._round.started

    def context(self) -> list[Message]:
        """Return what the model is shown next."""
        return [*self.messages, *(message for _, message in self._steering)]

    @property
    def answer(self) -> MessageCompleted | None:
        """The reply that ends the task, once there is one that has seen every message."""
        reply = self.last_reply
        if reply is None or reply.stop in _CUT_SHORT or self._steering:
            return None
        return reply if reply.stop is Stop.REFUSAL or not reply.message.calls else None

    def read(self, events: Iterable[Event]) -> None:
        for event in with_pauses(events):
            self.read_seq = event.seq_no
            self.size_bytes += len(event.payload_json)
            self._apply(event)

    def close_nested(self, message: str) -> list[ToolCompleted]:
        """Return a result for each call that code made and that still lacks one, innermost first."""
        return [
            ToolCompleted(
                call_id=call.call_id,
                name=call.name,
                success=False,
                message=message,
                parent_call_id=call.parent_call_id,
            )
            for call in reversed(self._nested.values())
        ]

    def closing_events(self, reason: str, lost: Mapping[str, Usage] | None = None) -> list[Payload]:
        """Return the events that close all that is open, the branch included, when work stops early.

        `lost` has what was paid for replies that were stopped, by their ids.
        """
        usage = self.usage
        ends: list[Payload] = [*self.close_nested(f"{reason} This call may have had part of its effect.")]
        if self.open_message is not None:
            message_id = self.open_message.message_id
            paid = (lost or {}).get(message_id)
            ends.append(MessageDiscarded(message_id=message_id, reason=reason, usage=paid))
            usage += paid or Usage()
        for call in self.owed:
            if self.has_started(call):
                fate = "This call was stopped while it ran, and may have had part of its effect."
            else:
                fate = "This call was not run."
                ends.append(ToolStarted(call_id=call.id, name=call.name, arguments=call.arguments))
            ends.append(
                ToolCompleted(call_id=call.id, name=call.name, success=False, message=f"{reason} {fate}")
            )
        if self.delegation is not None and self.ending is None:
            ends.append(self.delegation.completed(reason, usage, success=False))
        return ends

    def _apply(self, event: Event) -> None:
        match event.type:
            case MessageStarted.type:
                started = self.open_message = event.parse(MessageStarted)
                self._admit_steering(started.read_seq)
            case MessageCompleted.type:
                self._replied(event.parse(MessageCompleted))
            case ToolStarted.type if self._round and event.task_id == self.task_id:
                if (begun := event.parse(ToolStarted)).parent_call_id:
                    self._nested[begun.call_id] = begun
                else:
                    self._round.started.add(begun.call_id)
            case ToolCompleted.type if self._round and event.task_id == self.task_id:
                if (result := event.parse(ToolCompleted)).parent_call_id:
                    self._nested.pop(result.call_id, None)
                    return
                self._round.answer(result)
                self.files.note(result)
                if not self._round.owed:
                    self._close_round()
            case MessageDiscarded.type:
                self._discarded(event.parse(MessageDiscarded))
            case MessageRejected.type:
                rejection = event.parse(MessageRejected)
                self.rejections += 1
                self.asked_about_call |= rejection.kind == "call"
                self._say(Message.user(rejection.reason))
            case PromptFixed.type:
                self.prompt = FixedPrompt(event.parse(PromptFixed))
                self.conversation.start_afresh()
            case PromptUpdated.type if self.prompt:
                new_tools = self.prompt.apply(update := event.parse(PromptUpdated))
                self._close_round()
                self.conversation.add_update(update.text, new_tools, event.seq_no)
            case CompactionStarted.type:
                self.open_message = event.parse(CompactionStarted)
            case CompactionCompleted.type:
                self._compacted(event.parse(CompactionCompleted))
            case TaskSubmitted.type:
                self._queued[event.task_id] = event.parse(TaskSubmitted)
            case TaskStarted.type:
                submitted = self.submitted = self._queued.pop(event.task_id)
                self._earlier_model, self.model = self.model, submitted.model or self.model
                self._begin(event.task_id, submitted.message, summary_only=submitted.summary_only)
                if call := submitted.call:
                    self._say(Message(role="assistant", parts=(call,)))
                    self._round = OpenRound(self.read_seq, {call.id: call})
            case TaskRendered.type:
                images = (part for part in self.request.parts if isinstance(part, Image))
                self.request, self.rendered = Message.user(event.parse(TaskRendered).content, *images), True
                self.conversation.reword_last(self.request)
            case TaskSteered.type:
                self._steering.append((event.seq_no, event.parse(TaskSteered).message))
                if self.summary_only:  # The message makes an ordinary task of it.
                    self.summary_only, (self.request_seq, self.request) = False, self._steering[-1]
            case HistoryNoted.type:
                self._steering.append((event.seq_no, Message.user(event.parse(HistoryNoted).text)))
            case ApprovalRequested.type if event.task_id == self.task_id:
                # The answer to a question or a plan is the result of its call already.
                if (request := event.parse(ApprovalRequested)).kind in ("tool", "grant"):
                    self._asked_for[request.approval_id] = request.name
            case ApprovalResolved.type:
                self._resolved(event.parse(ApprovalResolved), event.seq_no)
            case AgentStarted.type:
                self.delegation = event.parse(AgentStarted)
                self._begin(event.task_id, Message.user(self.delegation.request))
            case AgentCompleted.type:
                self.ending = event.parse(AgentCompleted)
            case HistoryImported.type:
                for message in event.parse(HistoryImported).messages:
                    self._say(message)
            case kind if kind in TERMINAL:
                self._queued.pop(event.task_id, None)
                if kind == TaskFailed.type and event.task_id == self.task_id and not self.steps:
                    self.model = self._earlier_model  # A mistyped name must not fail every later task.

    def _begin(self, task_id: str | None, request: Message, *, summary_only: bool = False) -> None:
        self._admit_steering(self.read_seq)
        if summary_only:
            self._close_round()
        else:
            self._say(request)
        self._reset(task_id, request)
        self.summary_only = summary_only

    def _say(self, message: Message) -> None:
        self._close_round()
        self.conversation.add(message, self.read_seq)
        self.last_reply = None

    def _admit_steering(self, read_seq: int) -> None:
        """Place each steering message where the model first saw it, not where it fell in the log."""
        while self._steering and self._steering[0][0] <= read_seq:
            self._say(self._steering.pop(0)[1])
            self.repeats.recurring = set()

    def _resolved(self, answer: ApprovalResolved, seq_no: int) -> None:
        """Pass on a comment that came with an approval, in the same way as a steering message."""
        name = self._asked_for.pop(answer.approval_id, None)
        if name is not None and answer.allowed and answer.comment.strip():
            self._steering.append(
                (seq_no, Message.user(f"I allowed {name}, with this note: {answer.comment}"))
            )

    def _replied(self, reply: MessageCompleted) -> None:
        self.steps += 1
        self.usage += reply.usage
        self.overflowed = reply.stop is Stop.CONTEXT_FULL
        if not self.overflowed:
            self.compactions = 0
        if reply.stop is Stop.REFUSAL:
            # Sent again, the refused turn would have every later request refused too.
            self.conversation.withhold_unanswered()
            self.last_reply, self.open_message = reply, None
            return
        # Half an answer is of no use to a model that will be asked for the whole of it again.
        if reply.message.calls or not self.overflowed:
            # A signature does not hold for thinking in which a secret was masked.
            self._say(reply.message.portable() if _has_masked_thinking(reply) else reply.message)
        self.conversation.calibrate(reply.usage)
        self.last_reply, self.open_message = reply, None
        if reply.message.calls:
            self._round, self.rejections = OpenRound.of(reply, self.read_seq), 0
            self.files.round_seq = self.read_seq
            self.wanted_tools.update(wanted_by(self._round.calls.values()))

    def _discarded(self, attempt: MessageDiscarded) -> None:
        self.open_message = None
        self.usage += attempt.usage or Usage()
        if attempt.text.strip():
            self._say(Message(role="assistant", parts=(Text(text=attempt.text),)))
            self._say(Message.user(_STOPPED))
        elif attempt.kind == "overflow":
            self.overflowed = True
        elif attempt.kind == "replay":
            self.conversation.make_portable()
        elif attempt.kind == "image":
            self.conversation.drop_images()
            self.request = without_images(self.request)  # A summary would bring it back.

    def _compacted(self, compaction: CompactionCompleted) -> None:
        through_seq = min(compaction.through_seq, self._round.seq_no - 1 if self._round else self.read_seq)
        # A summary may drift, so the request in hand stays word for word.
        pinned = [self.request] if through_seq >= self.request_seq and not self.summary_only else []
        self.conversation.replace(through_seq, compaction.summary, pinned)
        self.size_bytes = self.conversation.tokens * BYTES_PER_TOKEN
        self.prompt = None
        self.files.forget_through(through_seq)
        self.usage += compaction.usage
        self.compactions += 1
        self.overflowed, self.open_message = False, None

    def _close_round(self) -> None:
        """Add the results in call order. Any that are missing are filled in when a request is built."""
        round_, self._round = self._round, None
        if round_ is not None and round_.results:
            self.conversation.add(self.repeats.results_of(round_), round_.seq_no)
            self.skills |= {name: (round_.seq_no, text) for name, text in round_.skills.items()}


def _has_masked_thinking(reply: MessageCompleted) -> bool:
    parts = reply.message.parts if reply.masked else ()
    return any(isinstance(part, Thinking) and REDACTED in part.text for part in parts)


def read_branches(events: Iterable[Event]) -> dict[str | None, History]:
    """Read each conversation among these events: the session's own, and its sub-agents'."""
    histories: dict[str | None, History] = {}
    for event in with_pauses(events):
        if event.branch not in histories:
            histories[event.branch] = History()
        histories[event.branch].read([event])
    return histories
