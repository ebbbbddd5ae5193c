"""Accepting a suggestion: a session of its own, with all the earlier runs but one."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from agentevolver.agent import DEFAULT_AGENT, TaskBudget, TaskSubmitted
from agentevolver.capability import Conflict, InvalidRequest, User
from agentevolver.component import Components, Key, Permits, UsageMeter, clip
from agentevolver.event import RUNTIME_STREAM, Log
from agentevolver.extension import PreparedTask, plan_repair
from agentevolver.session import SCHEDULED, Deletions, Sessions, Tasks, hide_tasks
from agentevolver.store import Transaction

from . import requests, tables
from .results import Accepted, Suggestion
from .runs import Run, Runs
from .server import Suggestions
from .types import Decision, Sign, SuggestionsChanged

MAX_RUNS = 5
NAME_CHARS = 60
SMALL = "small"
"""Work that this agent did is given back to it, since the default agent's prompt may not fit its model."""


@dataclass(frozen=True, slots=True)
class _Plan:
    task: PreparedTask
    shown: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)


@dataclass
class Acceptance:
    log: Log
    sessions: Sessions
    tasks: Tasks
    deletions: Deletions
    components: Components
    permits: Permits
    meter: UsageMeter
    suggestions: Suggestions
    runs: Runs

    async def accept(
        self,
        user: User,
        suggestion_id: str,
        model: str | None = None,
        budget: TaskBudget | None = None,
        along: Callable[[Transaction, str], None] = lambda *_: None,
    ) -> Accepted:
        """Start its task, or return the one that it has. `along` runs in the transaction that adds a task."""
        async with self.log.store.exclusive(f"suggestions:{user.name}"):
            decision, shown = await self.suggestions.get(user, suggestion_id)
            if not shown.can_accept:
                raise InvalidRequest(f"There is nothing to write. {shown.detail}")
            if shown.status == "accepted":
                if not (decision.session_id and decision.task_id):
                    raise Conflict("It was accepted before, in a session that has been deleted since.")
                return Accepted(session_id=decision.session_id, task_id=decision.task_id)
            signs = await self.log.store.read(lambda tx: tables.signs_of(tx, decision))
            plan, source, folder = await self._plan(decision, shown, signs), "", None
            agent = DEFAULT_AGENT
            if signs:
                last = await self.sessions.get(signs[-1].task.session_id)
                source = "" if last.source == SCHEDULED else last.source
                latest = await self.tasks.get(signs[-1].task.task_id, user)
                model, agent = model or latest.model, SMALL if latest.agent == SMALL else agent
                # What is remembered may be kept with the project, so a correction is accepted there.
                if decision.kind == "repeated_correction" and not (last.owns_workspace or last.borrowed):
                    await self.sessions.workspace(last.id, user)
                    folder = last.workspace
            name = clip(plan.task.title, NAME_CHARS)
            session = await self.sessions.create(user, name=name, workspace=folder, source=source)
            request = TaskSubmitted(
                content=plan.task.request,
                agent=agent,
                model=model,
                generated=True,
                budget=budget,
                purpose="learning",
            )

            def write(tx: Transaction) -> str:
                self.log.hold(tx, session.id)
                hide_tasks(tx, session.id, plan.hidden)
                task_id = self.tasks.submit_in(tx, session, request)
                tables.accept(tx, decision, session.id, task_id, plan.shown, plan.hidden)
                along(tx, task_id)
                self.log.record(tx, RUNTIME_STREAM, SuggestionsChanged())
                return task_id

            try:
                await plan.task.lay_out(session.workspace)
                task_id = await self.log.store.write(write)
            except Exception:
                await self.deletions.delete(session, scrub=False)
                raise
        await self.tasks.queue.wake(session.id)
        return Accepted(session_id=session.id, task_id=task_id)

    async def _plan(self, decision: Decision, shown: Suggestion, signs: Sequence[Sign]) -> _Plan:
        about = [Key.parse(each) for each in shown.components]
        match decision.kind:
            case "crashing_tool":
                await self.meter.flush()
                call = (signs[-1].task.session_id, signs[-1].call_id or "")
                return _Plan(await plan_repair(self.log, self.components, self.permits, *call))
            case "near_copies":
                request = requests.MERGE.format(one=f"The {about[0]}", other=f"the {about[1]}")
                return _Plan(PreparedTask(f"Merge {about[0].name} and {about[1].name}", request))
            case "repeated_correction":
                return _Plan(PreparedTask("Remember a correction", requests.from_corrections(signs)))
            case "worked_around_tool":
                purpose = requests.REVISE.format(name=about[0].name)
                return await self._from_runs(f"Revise {about[0].name}", purpose, signs)
        return await self._from_runs("Learn from repeated work", requests.NEW, signs)

    async def _from_runs(self, title: str, purpose: str, signs: Sequence[Sign]) -> _Plan:
        runs = [run for each in signs[-MAX_RUNS:] if (run := await self.runs.read(each.task))]
        if len(runs) < 2:
            raise Conflict("Its sessions are being deleted.")
        hidden = await asyncio.to_thread(_to_hide, runs)
        shown, told = [each for each in runs if each is not hidden], []
        files: dict[str, bytes] = {}
        for number, run in enumerate(shown, 1):
            own = {
                f"run-{number}/{side}/{name}": data
                for side, named in (("before", run.inputs), ("after", run.outputs))
                for name, data in named.items()
            }
            files |= own
            told.append(requests.one_run(number, run.work, own))
        task = PreparedTask(title, requests.from_runs(purpose, told), files)
        return _Plan(task, [each.task_id for each in shown], [hidden.task_id])


def _to_hide(runs: Sequence[Run]) -> Run:
    """Choose the latest run that can be a case, and whose files no other run gives away."""
    contents = [(sorted(run.inputs.values()), sorted(run.outputs.values())) for run in runs]
    ranked = zip(reversed(runs), reversed(contents), strict=True)
    return max(ranked, key=lambda each: (each[0].can_be_a_case, contents.count(each[1]) == 1))[0]
