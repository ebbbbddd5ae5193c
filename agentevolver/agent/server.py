"""Agent definitions, and the runner that sets one to work."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from agentevolver.capability import Catalogue, Context, Manager
from agentevolver.event import Journal
from agentevolver.model import ModelError, Models
from agentevolver.tool import Executor

from .loop import run_loop
from .run import Run
from .types import Agent, Outcome, TaskError

agent_manager = Manager("agent", Agent)

Briefing = Callable[[Context], Awaitable[str]]
"""Gives a paragraph of the system prompt, or nothing. Asked once a task, so the prefix stays cacheable."""


class Runner:
    def __init__(self, agents: Catalogue[Agent], models: Models, executor: Executor) -> None:
        self.agents = agents
        self.briefings: list[Briefing] = []
        self._models = models
        self._executor = executor

    async def run(self, agent: Agent, ctx: Context) -> Outcome:
        """Work on the task that was last started in the context's journal, from wherever it stands.

        Raises `TaskError` if it cannot be finished.
        """
        return await self.proceed(await self.prepare(agent, ctx))

    async def prepare(self, agent: Agent, ctx: Context) -> Run:
        try:
            model = await self._models.get(ctx.model or agent.model)
        except ModelError as error:
            raise TaskError(error.message) from error
        rights = ctx.rights.narrowed(tool=agent.tools, skill=agent.skills, memory=agent.memories)
        ctx = replace(ctx, agent=agent.name, model=model.id, rights=rights)
        paragraphs = [agent.prompt, *[await briefing(ctx) for briefing in self.briefings]]
        system = "\n\n".join(paragraph.strip() for paragraph in paragraphs if paragraph)
        return Run(agent, ctx, ctx.require(Journal), model, system)

    async def proceed(self, run: Run) -> Outcome:
        """Run until there is an answer. Call it again if a message arrived just as the answer did."""
        return await run_loop(run, self._executor)
