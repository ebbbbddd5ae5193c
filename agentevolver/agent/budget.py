"""What a task has spent, and whether it may spend more. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from agentevolver.event import Event
from agentevolver.model import Usage

from .events import TaskBudget, TaskResumed
from .history import History
from .types import Agent, AgentSettings


@dataclass(frozen=True, slots=True)
class Budget:
    steps: int
    tokens: float | None
    cost_usd: float | None
    time_s: float | None

    @classmethod
    def of(cls, agent: Agent, settings: AgentSettings, task: TaskBudget) -> "Budget":
        """Return the tightest of each of the agent's limits, the operator's and the task's."""
        return cls(
            min(agent.max_steps, task.max_steps or agent.max_steps),
            least(agent.max_total_tokens, settings.max_total_tokens, task.max_total_tokens),
            least(agent.max_cost_usd, settings.max_cost_usd, task.max_cost_usd),
            least(agent.max_time_s, settings.max_time_s, task.max_time_s),
        )

    def reached(self, steps: int, tokens: int, cost_usd: float) -> str | None:
        """Name the limit that this spending has reached, if there is one."""
        if steps >= self.steps:
            return f"{self.steps} steps"
        if self.tokens is not None and tokens >= self.tokens:
            return f"{self.tokens:,} tokens"
        if self.cost_usd is not None and cost_usd >= self.cost_usd:
            return f"${self.cost_usd:g}"
        return None


class TaskSpending:
    """The spending of all of one task's branches, against the budget that they share."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.lost: dict[str, Usage] = {}
        """What was paid for each reply that failed or was stopped, by its id, for `message.discarded`."""
        self._branches: dict[str | None, tuple[int, Usage]] = {}
        self._steps = 0
        self._tokens = 0
        self._cost_usd = 0.0

    def note(self, branch: str | None, steps: int, usage: Usage) -> None:
        """Record all that a branch has spent so far. Saying it twice changes nothing."""
        old_steps, old = self._branches.get(branch) or (0, Usage())
        steps = max(steps, old_steps)
        self._branches[branch] = steps, usage
        self._steps += steps - old_steps
        self._tokens += _tokens(usage) - _tokens(old)
        self._cost_usd += (usage.cost_usd or 0) - (old.cost_usd or 0)

    def note_loss(self, message_id: str, usage: Usage) -> None:
        self.lost[message_id] = self.lost.get(message_id, Usage()) + usage

    def take_step(self, branch: str | None, history: History, own: Budget) -> str | None:
        """Count a branch's next step, or name the limit, the task's or its own, that forbids it.

        It is counted beforehand, or sub-agents that run side by side could each take the last one.
        """
        usage = history.usage
        taken = self._branches[branch][0] - history.steps
        limit = self.budget.reached(self._steps - taken, self._tokens, self._cost_usd)
        limit = limit or own.reached(history.steps, _tokens(usage), usage.cost_usd or 0)
        if limit is None:
            self.note(branch, history.steps + 1, usage)
        return limit

    @property
    def usage(self) -> Usage:
        return sum((usage for _, usage in self._branches.values()), Usage())


def worked_s(events: Sequence[Event]) -> float:
    """Return the time that these events of one task span, without the spells when no worker had it."""
    gaps_ms = (now.time_ms - last.time_ms for last, now in pairwise(events) if now.type != TaskResumed.type)
    return sum(gaps_ms) / 1000


def _tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens


def least(*limits: float | None) -> float | None:
    return min((limit for limit in limits if limit is not None), default=None)
