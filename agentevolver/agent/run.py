"""One agent at work on one task."""

from dataclasses import dataclass, field

from agentevolver.capability import Context
from agentevolver.event import Journal
from agentevolver.model import Model

from .events import DELTAS
from .history import History
from .types import Agent


@dataclass(slots=True)
class Run:
    agent: Agent
    ctx: Context
    journal: Journal
    model: Model
    system: str
    history: History = field(default_factory=History)

    async def catch_up(self) -> None:
        """Put all that was posted on disk, and bring the history level with the log."""
        self.history.read(await self.journal.news(skip=DELTAS))
