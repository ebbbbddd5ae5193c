"""What the `suggestion.*` and `savings.*` commands answer."""

from agentevolver.component import Json
from agentevolver.extension import Effort, Payoff
from agentevolver.meter import dollars
from agentevolver.model import Usage
from agentevolver.protocol import Result

from .types import Status, SuggestionKind


class Suggestion(Result):
    suggestion_id: str
    kind: SuggestionKind
    title: str
    detail: str
    """What was noticed, and what accepting it does."""
    status: Status
    """It is `open` again if the task that accepted it ended with nothing that passed its own cases."""
    can_accept: bool
    task_ids: list[str]
    """The tasks that show it, oldest first: at most the latest 100."""
    steps: int
    """This, `usage` and `duration_ms` are the sums over those tasks."""
    usage: Usage
    duration_ms: int
    components: list[str]
    """Those that it is about or has led to, as `kind/name`."""
    session_id: str | None
    """Where it was last accepted."""

    @property
    def cost(self) -> str:
        """What its tasks cost, in words."""
        if not self.steps:
            return ""
        usage = self.usage
        price = "" if usage.cost_usd is None else f", {dollars(usage.cost_usd)}"
        return f"{self.steps:,} steps, {usage.input_tokens + usage.output_tokens:,} tokens{price}"


class SuggestionList(Result):
    suggestions: list[Suggestion]


class Accepted(Result):
    session_id: str
    task_id: str


class ScheduleOffer(Result):
    """A live tool whose work you have asked for at regular times, and have not scheduled."""

    tool: str
    cron: str
    timezone: str
    when: str
    """The same in words."""
    tasks: int
    arguments: Json | None
    """Those of your latest call. Null if there is none, or if they are long or hold a secret."""


class SavingsOverview(Result):
    components: list[Payoff]
    """Those whose work was also done without them, the most used first."""
    other_learning: Effort
    """The accepted suggestions that led to none of them."""
    saved: Effort
    """By them all, less `other_learning`. No task counts twice."""
    offers: list[ScheduleOffer]
