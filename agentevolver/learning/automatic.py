"""What follows each task: noticing, and under `auto` accepting within the day's budget."""

import logging
from dataclasses import dataclass

from agentevolver.agent import TaskBudget, TaskCancelled, TaskCompleted, TaskFailed
from agentevolver.capability import AgentEvolverError, Context, User
from agentevolver.config import Config
from agentevolver.meter import Meter, Selection
from agentevolver.store import Store, now_ms

from . import tables
from .accepting import Acceptance
from .noticing import Noticer
from .server import Suggestions
from .types import LearningSettings

logger = logging.getLogger(__name__)

MIN_SHARE = 0.1
"""With less of the day's budget left than this, a task would only be cut short."""
_DAY_MS = 86_400_000
_KINDS = ("repeated_work", "crashing_tool", "worked_around_tool")


@dataclass
class AfterTasks:
    store: Store
    config: Config
    meter: Meter
    noticer: Noticer
    suggestions: Suggestions
    acceptance: Acceptance

    async def follow(self, ctx: Context, ending: TaskCompleted | TaskFailed | TaskCancelled) -> None:
        left_a_sign, task_id = await self.noticer.after_task(ctx, ending), ctx.task_id or ""
        reserved = await self.store.lookup("SELECT 1 FROM learning_spending WHERE task_id = ?", (task_id,))
        if reserved:
            spent = await self.meter.spent(Selection(task_id=task_id))  # With the gate's requests.
            await self.store.write(lambda tx: tables.settle(tx, task_id, spent.usage))
        if (left_a_sign or reserved) and self.config.section(LearningSettings).mode == "auto":
            try:
                async with self.store.exclusive("learning"):
                    await self._accept_one(ctx.user)
            except AgentEvolverError as refusal:
                logger.warning("No suggestion of %s was accepted. %s", ctx.user.name, refusal)

    async def _accept_one(self, user: User) -> None:
        """Each suggestion is tried once. Its task holds the rest of the budget, so one runs at a time."""
        settings = self.config.section(LearningSettings)
        spent = await self.store.read(lambda tx: tables.spent_since(tx, now_ms() // _DAY_MS * _DAY_MS))
        tokens, cost_usd = settings.daily_budget_tokens - spent[0], settings.daily_budget_usd - spent[1]
        if (
            tokens <= MIN_SHARE * settings.daily_budget_tokens
            or cost_usd <= MIN_SHARE * settings.daily_budget_usd
        ):
            return
        untried = [
            each
            for each, _ in await self.suggestions.of(user)
            if each.kind in _KINDS and each.accepted_ms is None
        ]
        if untried:
            await self.meter.admit(user)
            await self.acceptance.accept(
                user,
                untried[0].id,
                budget=TaskBudget(max_total_tokens=tokens, max_cost_usd=cost_usd),
                along=lambda tx, task_id: tables.reserve(tx, task_id, tokens, cost_usd),
            )
