"""What some work took before a component and with it. `learning` measures it."""

from collections.abc import Iterator
from typing import Protocol

from agentevolver.capability import Kind
from agentevolver.component import Key, counted
from agentevolver.protocol import Result

FIGURES = ("steps", "tokens", "cost", "time")


class Effort(Result):
    """What some tasks took together. In a saving, a figure below zero is a loss."""

    tasks: int
    steps: float
    """Requests to a model."""
    tokens: float
    cost_usd: float | None
    """Null if a model had no price."""
    duration_ms: float

    def figures(self, divisor: int = 1) -> tuple[str, ...]:
        """Write the `FIGURES`."""
        usd = None if self.cost_usd is None else round(self.cost_usd / divisor, 4)
        return (
            f"{round(self.steps / divisor, 1):,.10g}",
            f"{round(self.tokens / divisor):,}",
            "-" if usd is None else f"{'-' * (usd < 0)}${abs(usd):,.4f}",
            f"{self.duration_ms / divisor / 1000:,.1f} s",
        )


class Payoff(Result):
    kind: Kind
    name: str
    before: Effort
    """The tasks that did its work without it: at most the latest 100 of each suggestion."""
    with_it: Effort
    """The completed tasks that used it, each counted whole."""
    without_model: int
    """How many of those asked no model, as a schedule's call does."""
    writing: Effort
    """The tasks that wrote its versions, and all checking of them."""
    saved: Effort | None
    """The mean of `before` for each task with it, less `with_it` and `writing`. Null with no `before`."""

    def rows(self) -> Iterator[tuple[str, ...]]:
        """Yield a label and the `FIGURES` for each thing that was measured."""
        unasked = f", {self.without_model:,} with no model" * bool(self.without_model)
        for label, effort, note in (("Before it", self.before, ""), ("With it", self.with_it, unasked)):
            if effort.tasks:
                yield (
                    f"{label} (mean of {counted(effort.tasks, 'task')}{note})",
                    *effort.figures(effort.tasks),
                )
        yield f"Writing and checking it ({counted(self.writing.tasks, 'task')})", *self.writing.figures()
        if self.saved:
            yield "Saved so far", *self.saved.figures()


class Payoffs(Protocol):
    async def of(self, key: Key) -> Payoff:
        """Measure a component over every user's tasks."""
