"""Agent definitions, and the runner that sets one to work."""

import asyncio
import fnmatch
import logging
from contextlib import suppress
from dataclasses import replace
from functools import partial

from agentevolver.capability import AgentEvolverError, Catalogue, Context, Listing, Manager, Rights
from agentevolver.config import Config
from agentevolver.event import Journal
from agentevolver.meter import Account, Meter
from agentevolver.model import ModelError, OwnModel
from agentevolver.store import Disconnected, new_id
from agentevolver.tool import Executor, tool_manager
from agentevolver.workspace import EnvSecrets

from .branches import branch_of, close_branch, open_branch
from .briefing import project_notes, team_notes
from .budget import Budget, TaskSpending, worked_s
from .events import TaskRendered
from .histories import Histories
from .history import History, read_branches
from .loop import run_loop
from .output import instruction
from .run import Run, task_events
from .single_call import run_single_call
from .templates import render
from .types import DELEGATE, SKILL_TOOL, Agent, AgentSettings, Briefing, BriefingOrder, Outcome, TaskError

logger = logging.getLogger(__name__)

agent_manager = Manager("agent", Agent)

_NOT_IN_A_SHORT_PROMPT = (BriefingOrder.SURROUNDINGS, BriefingOrder.GUIDANCE)
_KEY_LOST = "The server restarted, and this task's own key is never stored. Submit the task again."


class Runner:
    def __init__(
        self,
        agents: Catalogue[Agent],
        meter: Meter,
        executor: Executor,
        config: Config,
        secrets: EnvSecrets,
    ) -> None:
        self.agents = agents
        self.histories = Histories()
        self._briefings: list[tuple[BriefingOrder, Briefing]] = []
        self._working_state: list[Briefing] = []
        self._meter = meter
        self._executor = executor
        self._config = config
        self._secrets = secrets

    def add_briefing(self, briefing: Briefing, order: BriefingOrder) -> None:
        """Add a paragraph to every system prompt. Those of one order go by their module's name.

        It is asked at the start of each task, when the tools change and after a summary, in a context that
        provides the task's request as a `Message`. If its text has changed, the model is told in a message.
        """
        self._briefings.append((order, briefing))
        self._briefings.sort(key=lambda each: (each[0], each[1].__module__))

    def add_working_state(self, state: Briefing) -> None:
        """Add a paragraph to every summary, for what must outlast one whatever the summariser writes."""
        self._working_state.append(state)

    async def prepare(self, agent: Agent, ctx: Context) -> Run:
        """Take up the task that was last started in the context's journal, from wherever it stands."""
        history = await self.histories.take(ctx.require(Journal))
        own = ctx.optional(OwnModel)
        if history.submitted.own_model and own is None:
            raise TaskError(_KEY_LOST)
        spec = own or ctx.model or history.model or agent.model
        return await self._prepare(agent, ctx, history, spec, None)

    async def proceed(self, run: Run) -> Outcome:
        """Run until there is an answer, or raise `TaskError`. Call it again if a message came meanwhile."""
        self.histories.forget(run.journal.stream)
        if run.history.answer or run.history.summary_only:
            await run.catch_up()
        outcome = await run_loop(run, self._executor)
        self.histories.keep(run.journal, run.history)
        return outcome

    async def call(self, ctx: Context) -> Outcome:
        """Take up a task that is one call of a tool, and run it to its end. Raises `TaskError`."""
        journal = ctx.require(Journal)
        history = await self.histories.take(journal)
        outcome = await run_single_call(self._executor, self._config.section(AgentSettings), history, ctx)
        self.histories.keep(journal, history)
        return outcome

    async def ask(self, agent: Agent, request: str, ctx: Context) -> Outcome:
        """Run an agent on one request, in a new branch of the context's journal, with a budget of its own.

        Raises `TaskError`. Nothing resumes such a branch, so it is closed however it ends.
        """
        await ctx.require(Journal).flush()
        journal = ctx.require(Journal).branching(new_id("b"))
        try:
            return await self._branch(agent, request, ctx, journal, ctx.model or agent.model, None)
        except asyncio.CancelledError:
            await close_branch(journal, "The agent was stopped.")
            raise

    async def delegate(self, agent: Agent, request: str, ctx: Context) -> Outcome:
        """Run a sub-agent for the call in hand, or go on with the one that this call began before a crash.

        Cancelled, it stays open: a shutdown resumes it, and whoever ends the task closes it.
        """
        parent = ctx.require(Run)
        await parent.journal.flush()  # The call must be in the log before the branch that it begins.
        journal = parent.journal.branching(branch_of(parent, ctx.call_id))
        spec = parent.model.own or agent.model or parent.model.id
        try:
            return await self._branch(agent, request, ctx, journal, spec, parent)
        except asyncio.CancelledError:
            # Nothing that it has posted may reach the log after the end of the task.
            with suppress(AgentEvolverError):
                await journal.flush()
            raise

    async def missing_tools(self, agent: Agent, ctx: Context) -> str | None:
        """Say which of an agent's `tools` name nothing. It still runs, since an MCP server may be down."""
        wanted = [name for name in agent.tool_names or () if name not in tool_manager]
        if not wanted:
            return None
        known = [each.name for each in await self._executor.tools.listings(replace(ctx, rights=Rights()))]
        missing = [name for name in wanted if not fnmatch.filter(known, name)]
        return f"{agent.name} lists tools that do not exist here: {', '.join(missing)}." if missing else None

    async def _branch(
        self,
        agent: Agent,
        request: str,
        ctx: Context,
        journal: Journal,
        model: str | OwnModel | None,
        parent: Run | None,
    ) -> Outcome:
        history = await open_branch(journal, agent.name, request, ctx, parent)
        if history.ending is not None and not history.ending.success:
            raise TaskError(history.ending.text)
        run = None
        try:
            run = await self._prepare(agent, ctx.providing(journal), history, model, parent)
            outcome = await run_loop(run, self._executor)
        except Disconnected:
            raise  # It stays open, and goes on when the task is resumed.
        except Exception as error:
            lost = run.spending.lost if run else None
            await close_branch(journal, str(error), first_seq=history.request_seq, lost=lost)
            raise
        if history.delegation is not None and history.ending is None:
            await journal.append(history.delegation.completed(outcome.text, history.usage, success=True))
        return outcome

    async def _prepare(
        self, agent: Agent, ctx: Context, history: History, spec: str | OwnModel | None, parent: Run | None
    ) -> Run:
        if purpose := history.submitted.purpose:
            ctx = ctx.providing(Account.of(ctx, purpose))
        account = Account.of(replace(ctx, agent=agent.name), "subagent" if parent else "task")
        try:
            model = await self._meter.model(spec, account, ctx.require(Journal))
        except ModelError as error:
            raise TaskError(error.message) from error
        if warning := await self.missing_tools(agent, ctx):
            logger.warning("%s", warning)
        rights = ctx.rights.narrowed(
            tool=_tool_rights(agent), skill=agent.skills, memory=agent.memories, agent=agent.agents
        )
        # What reads `ctx.model`, such as the gate, asks with the server's keys, so a task's own is left out.
        servers_model = None if model.own else model.id
        ctx = replace(ctx, agent=agent.name, model=servers_model, rights=rights).providing(history.request)
        settings = self._config.section(AgentSettings)
        budget = Budget.of(agent, settings, history.budget)
        depth = parent.depth + 1 if parent else 0
        may_delegate = depth < settings.max_depth and rights.allows("tool", DELEGATE)
        team = await self._team(ctx) if may_delegate else []
        run = Run(
            agent=agent,
            ctx=ctx,
            journal=ctx.require(Journal),
            history=history,
            config=self._config,
            model=model,
            paragraphs=partial(self._paragraphs, agent, ctx, team),
            middleware=(*(parent.middleware if parent else ()), *agent.middleware),
            budget=budget,
            spending=parent.spending if parent else TaskSpending(budget),
            depth=depth,
            can_delegate=bool(team),
            working_state=tuple(self._working_state),
        )
        await _restore_spending(run)
        await _render_request(run)
        return run

    async def _team(self, ctx: Context) -> list[Listing]:
        offered = {agent.name for agent in await self.agents.offered(ctx)}
        return [each for each in await self.agents.listings(ctx) if each.name in offered]

    async def _paragraphs(self, agent: Agent, ctx: Context, team: list[Listing]) -> list[str]:
        left_out = _NOT_IN_A_SHORT_PROMPT if agent.short_prompt else ()
        paragraphs = [
            team_notes(team, chosen=agent.agents is not None),
            await project_notes(ctx.workspace, self._config, self._secrets),
            *[await briefing(ctx) for order, briefing in self._briefings if order not in left_out],
            instruction(agent.output_schema) if agent.output_schema is not None else "",
        ]
        return [agent.prompt.strip(), *filter(None, (each.strip() for each in paragraphs if each))]


def _tool_rights(agent: Agent) -> list[str] | None:
    """Return its tools, and those without which it could not use its other lists or leave plan mode."""
    if agent.tool_names is None:
        return None
    lists = {SKILL_TOOL: agent.skills, DELEGATE: agent.agents}
    return [*agent.tool_names, *(tool for tool, names in lists.items() if names), "submit_plan"]


async def _restore_spending(run: Run) -> None:
    """Charge a resumed run with what it and its sub-agents spent before, and start its clock."""
    history, used_s = run.history, 0.0
    if history.read_seq > history.request_seq:
        events = await task_events(run.journal, history.request_seq)
        used_s = worked_s(events)
        # A sub-agent shares the `TaskSpending` that its task has restored already.
        if not run.depth:
            for branch, spent in read_branches(each for each in events if each.branch).items():
                run.spending.note(branch, spent.steps, spent.usage)
    run.spending.note(run.journal.branch, history.steps, history.usage)
    if run.budget.time_s is not None:
        run.deadline = asyncio.get_running_loop().time() + run.budget.time_s - used_s


async def _render_request(run: Run) -> None:
    history, template = run.history, run.agent.input_template
    if (
        template
        and not (history.rendered or history.summary_only)
        and history.messages[-1] is history.request
    ):
        try:
            run.journal.post(TaskRendered(content=render(template, input=history.request.text)))
        except ValueError as error:
            raise TaskError(f"The input template of {run.agent.name} failed: {error}") from None
        await run.catch_up()
