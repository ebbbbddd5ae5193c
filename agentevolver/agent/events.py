"""What tasks and replies write in the log."""

from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from agentevolver.event import Payload
from agentevolver.meter import Purpose
from agentevolver.model import DeltaPart, ErrorKind, Image, Message, Stop, ToolCall, ToolSchema, Usage


class AttachedText(BaseModel):
    """Text that goes with a message without being its sender's words, such as a file."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    name: str = Field(min_length=1, max_length=4096)
    text: str


DEFAULT_AGENT = "default"


class TaskBudget(BaseModel):
    """Limits for one task. They can only tighten its agent's and the operator's."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    max_steps: int | None = Field(default=None, ge=1)
    max_total_tokens: int | None = Field(default=None, gt=0)
    max_cost_usd: float | None = Field(default=None, gt=0)
    max_time_s: float | None = Field(default=None, gt=0)


class UserSaid(Payload):
    content: str
    images: tuple[Image, ...] = ()
    attachments: tuple[AttachedText, ...] = ()
    sender: str | None = None
    """Who spoke, in a session that several people share."""

    @property
    def message(self) -> Message:
        text = f"{self.sender}: {self.content}" if self.sender else self.content
        attached = (f"[Attached: {each.name}]\n{each.text}" for each in self.attachments)
        return Message.user("\n\n".join([text, *attached]), *self.images)


class TaskSubmitted(UserSaid):
    """A task joined the session's queue."""

    type = "task.submitted"

    agent: str
    model: str | None = None
    own_model: str | None = Field(default=None, exclude_if=lambda model: model is None)
    """The model that it brought with its own key. Unlike `model`, the session does not keep it."""
    generated: bool = False
    """The runtime wrote it, as for a repair. It quotes models, so it does not count as a person's words."""
    summary_only: bool = False
    """It only has the conversation summarised, and `content` says what the summary must keep."""
    call: ToolCall | None = Field(default=None, exclude_if=lambda call: call is None)
    """The task is this one call, and asks no model. Its `agent` is then empty."""
    budget: TaskBudget | None = Field(default=None, exclude_if=lambda budget: budget is None)
    purpose: Purpose | None = Field(default=None, exclude_if=lambda purpose: purpose is None)
    """What all of its requests are counted as, its sub-agents' and the gate's included."""


class TaskSteered(UserSaid):
    """A message for the running task, which the model reads at its next step."""

    type = "task.steered"


class TaskStarted(Payload):
    """The task left the queue."""

    type = "task.started"

    generation: int | None = None
    """The state of the evolved catalogue that it keeps to."""


class TaskRendered(Payload):
    """The request as the agent's input template words it, which is what the model reads."""

    type = "task.rendered"

    content: str


class TaskResumed(Payload):
    """A worker picked the task up from the log, after the last one stopped."""

    type = "task.resumed"


class TaskCompleted(Payload):
    """The task has its answer."""

    type = "task.completed"

    text: str
    usage: Usage
    """Of every reply, summaries and sub-agents included."""
    output: Any = None
    """The answer as data, if the agent has an `output_schema`."""
    cut_short: bool = False
    """Whether the answer reached the model's output limit, so that its end is missing."""


class TaskFailed(Payload):
    """The task ended without an answer."""

    type = "task.failed"

    error: str
    usage: Usage = Usage()


class TaskCancelled(Payload):
    """Someone stopped the task."""

    type = "task.cancelled"

    usage: Usage = Usage()


class PromptFixed(Payload):
    """The system prompt and the tools of every request from here on. A summary ends its use."""

    type = "prompt.fixed"

    agent: str
    model: str
    paragraphs: tuple[str, ...]
    """The system prompt. The first is the agent's own, even if that is empty."""
    tools: tuple[ToolSchema, ...]


class PromptUpdated(Payload):
    """A briefing or a tool has changed since `prompt.fixed`. The model is told in a message."""

    type = "prompt.updated"

    text: str
    """What the model reads."""
    paragraphs: tuple[str, ...] = ()
    """Those that hold from now on, in addition."""
    withdrawn: tuple[str, ...] = ()
    """Those that no longer hold."""
    tools: tuple[ToolSchema, ...] = ()
    """Those that are new or have changed."""
    removed_tools: tuple[str, ...] = ()


class MessageStarted(Payload):
    """One attempt at a reply. It ends in `message.completed` or `message.discarded`."""

    type = "message.started"

    message_id: str
    model: str
    read_seq: int
    """The last event that the model was shown."""


class MessageDelta(Payload):
    """More of a reply."""

    type = "message.delta"

    message_id: str
    part: DeltaPart
    text: str


class MessageCompleted(Payload):
    """A whole reply, which stands in for its deltas."""

    type = "message.completed"

    message_id: str
    message: Message
    stop: Stop
    usage: Usage
    detail: str | None = None


class MessageDiscarded(Payload):
    """An attempt failed or was stopped. Drop its deltas, and keep its `text` if it has one."""

    type = "message.discarded"

    message_id: str
    reason: str
    retry_in_s: float | None = None
    kind: ErrorKind | None = None
    """What the provider's error was, if there was one."""
    text: str = ""
    """What had been written when the task was stopped. It stays in the conversation."""
    usage: Usage | None = Field(default=None, exclude_if=lambda usage: usage is None)
    """What the attempt cost, if anything. It is estimated where the provider did not say."""


RejectionKind: TypeAlias = Literal["schema", "empty", "call"]


class MessageRejected(Payload):
    """A reply cannot stand as the answer. The model is told why, and replies again."""

    type = "message.rejected"

    message_id: str
    reason: str
    kind: RejectionKind = "schema"
    """It misses the agent's `output_schema`, is empty, or holds a tool call as text."""


class AgentStarted(Payload):
    """The first event of a sub-agent's branch. It ends in one `agent.completed`."""

    type = "agent.started"

    branch: str
    parent_branch: str | None
    """The branch that holds the delegating call. `None` is the session's own."""
    call_id: str | None
    agent: str
    request: str

    def completed(self, text: str, usage: Usage, *, success: bool) -> "AgentCompleted":
        return AgentCompleted(
            branch=self.branch,
            call_id=self.call_id,
            agent=self.agent,
            success=success,
            text=text,
            usage=usage,
        )


class AgentCompleted(Payload):
    """The last event of a sub-agent's branch, however it ended."""

    type = "agent.completed"

    branch: str
    call_id: str | None
    agent: str
    success: bool
    text: str
    """Its answer, or why it has none."""
    usage: Usage
    """Of this branch alone."""


class CompactionStarted(Payload):
    """One attempt at a summary. It ends in `compaction.completed` or `message.discarded`."""

    type = "compaction.started"

    message_id: str
    model: str


class CompactionCompleted(Payload):
    """From here on the model reads a summary in place of the early messages. The transcript is unchanged."""

    type = "compaction.completed"

    message_id: str
    summary: str
    through_seq: int
    """Messages begun by this event or earlier are replaced, each with the results of its calls."""
    usage: Usage


class HistoryImported(Payload):
    """A conversation that was held elsewhere, and goes on here."""

    type = "history.imported"

    messages: tuple[Message, ...]


class HistoryNoted(Payload):
    """Something that happened outside the conversation, which the model reads at its next step."""

    type = "history.noted"

    text: str


TERMINAL = frozenset({TaskCompleted.type, TaskFailed.type, TaskCancelled.type})
"""Each task has exactly one event of these types."""

CUT_SHORT_NOTICE = "The answer reached the model's output limit, so its end is missing."
"""What is said of a task that completed with `cut_short`."""

DELTAS = (MessageDelta.type,)
"""What a reader of whole messages can skip."""
