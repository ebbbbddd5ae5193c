"""One agent at work on one task."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agentevolver.capability import Context
from agentevolver.config import Config, count_masks
from agentevolver.event import Event, Journal
from agentevolver.meter import MeteredModel
from agentevolver.model import ToolCall

from .budget import Budget, TaskSpending
from .events import DELTAS
from .history import History
from .types import Agent, AgentSettings, Briefing, Middleware

_LOST = (
    "the server restarted, and the log keeps these arguments only with their secrets masked. Send it again."
)


@dataclass(slots=True)
class Run:
    agent: Agent
    ctx: Context
    journal: Journal
    history: History
    config: Config
    model: MeteredModel
    """Replaced by the fallback model, for the rest of the run, once that has been needed."""
    paragraphs: Callable[[], Awaitable[list[str]]]
    """Gives the system prompt as it would be written now, the agent's own paragraph first."""
    middleware: tuple[str | Middleware, ...]
    budget: Budget
    spending: TaskSpending
    depth: int
    """How many agents stand above this one."""
    can_delegate: bool
    working_state: tuple[Briefing, ...]
    """Each gives a paragraph that is added to every summary."""
    deadline: float | None = None
    """When its time is up, by the event loop's clock."""
    sent: tuple[ToolCall, ...] = ()
    """The calls of the last reply, as the model sent them. A restart loses them."""

    @property
    def owed(self) -> list[ToolCall]:
        """The calls that still need a result, with the arguments that the model sent."""
        return [self._as_sent(call) if count_masks(call.arguments) else call for call in self.history.owed]

    def _as_sent(self, logged: ToolCall) -> ToolCall:
        sent = next((call for call in self.sent if call.id == logged.id), None)
        update = {"arguments": sent.arguments} if sent else {"error": logged.error or _LOST}
        return logged.model_copy(update=update)

    @property
    def settings(self) -> AgentSettings:
        return self.config.section(AgentSettings)

    async def catch_up(self) -> None:
        """Put all that was posted on disk, and update the history and the spending from the log."""
        self.history.read(await self.journal.read_new(skip=DELTAS))
        self.spending.note(self.journal.branch, self.history.steps, self.history.usage)


async def task_events(journal: Journal, first_seq: int) -> list[Event]:
    """Read the events of every branch of the journal's task, from this one on."""
    events = await journal.log.read(journal.stream, after_seq=first_seq - 1, skip=DELTAS)
    return [event for event in events if event.task_id == journal.task_id]
