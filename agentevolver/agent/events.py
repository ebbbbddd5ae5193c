"""What tasks and replies write in the log."""

from agentevolver.event import Payload
from agentevolver.model import DeltaPart, Image, Message, Stop, Usage


class UserSaid(Payload):
    content: str
    images: tuple[Image, ...] = ()
    sender: str | None = None
    """Who spoke, in a session that several people share."""

    @property
    def message(self) -> Message:
        text = f"{self.sender}: {self.content}" if self.sender else self.content
        return Message.user(text, *self.images)


class TaskSubmitted(UserSaid):
    """A task joined the session's queue."""

    type = "task.submitted"

    agent: str
    model: str | None = None


class TaskSteered(UserSaid):
    """A message for the running task, which the model reads at its next step."""

    type = "task.steered"


class TaskStarted(Payload):
    """The task left the queue."""

    type = "task.started"

    generation: int | None = None
    """The state of the evolved catalogue that it keeps to."""


class TaskResumed(Payload):
    """A worker picked the task up from the log, after the last one stopped."""

    type = "task.resumed"


class TaskCompleted(Payload):
    """The task has its answer."""

    type = "task.completed"

    text: str
    usage: Usage


class TaskFailed(Payload):
    """The task ended without an answer."""

    type = "task.failed"

    error: str
    usage: Usage = Usage()


class TaskCancelled(Payload):
    """Someone stopped the task."""

    type = "task.cancelled"

    usage: Usage = Usage()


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
    """An attempt failed. Drop its deltas."""

    type = "message.discarded"

    message_id: str
    reason: str
    retry_in_s: float | None = None


TERMINAL = frozenset({TaskCompleted.type, TaskFailed.type, TaskCancelled.type})
"""Each task has exactly one event of these types."""

DELTAS = (MessageDelta.type,)
"""What a reader of whole messages can skip."""
