"""What components have saved, from the tasks before them, the tasks with them, and the meter."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from agentevolver.agent import TaskStarted
from agentevolver.capability import OPERATOR, User
from agentevolver.component import CatalogueEntry, Dependents, Json, Key, latest_versions
from agentevolver.config import REDACTED
from agentevolver.event import find_events
from agentevolver.extension import Effort, Payoff
from agentevolver.meter import Selection, spent, spent_by
from agentevolver.model import Usage
from agentevolver.schedule import Fields, in_words, local_time
from agentevolver.session import ENDINGS, task_origins
from agentevolver.store import Store, Transaction, now_ms

from . import tables
from .noticing import events_of
from .results import SavingsOverview, ScheduleOffer
from .rhythm import cron_for
from .server import Suggestions, tool_for
from .types import FinishedTask
from .work import last_arguments

MAX_VERSIONS = 200
MAX_ARGUMENT_CHARS = 2000
"""The arguments in an offer must fit in a link and on a command line."""


@dataclass(frozen=True, slots=True)
class _Measured:
    key: Key
    before: Sequence[FinishedTask]
    with_it: Sequence[FinishedTask]
    writing: dict[str, Effort]
    """By the task that wrote a version, and under the component's id the checks outside those."""

    def savings(self) -> dict[str, Effort]:
        """Return what each task with it saved."""
        mean = _total(map(_of_task, self.before), 1 / len(self.before))
        return {each.task_id: _less(mean, [_of_task(each)], tasks=1) for each in self.with_it}

    def payoff(self) -> Payoff:
        return Payoff(
            kind=self.key.kind,
            name=self.key.name,
            before=_total(map(_of_task, self.before)),
            with_it=_total(map(_of_task, self.with_it)),
            without_model=sum(not each.steps for each in self.with_it),
            writing=_total(self.writing.values()),
            saved=_less(_total(self.savings().values()), self.writing.values()) if self.before else None,
        )


@dataclass
class Savings:
    store: Store
    suggestions: Suggestions
    dependents: Dependents

    async def of(self, key: Key) -> Payoff:
        await self.suggestions.noticed(None)
        live = [each for each in await self.suggestions.live(OPERATOR) if each.key == key]
        return await self.store.read(
            lambda tx: _measure(tx, key, _work_before(tx, None, live).get(key, []), None).payoff()
        )

    async def overview(self, user: User, timezone: str) -> SavingsOverview:
        """An operator's is over every user's tasks. Offers come from one's own alone."""
        owner, now = None if user.is_operator else user.name, local_time(now_ms(), timezone)
        await self.suggestions.noticed(owner)
        live = await self.suggestions.live(user)

        def read(tx: Transaction) -> SavingsOverview:
            measured = [_measure(tx, *each, owner) for each in _work_before(tx, owner, live).items()]
            measured = [each for each in measured if each.before]
            # By task, so that one which used or wrote two components counts once.
            savings = {task: saved for each in measured for task, saved in each.savings().items()}
            writing = {task: effort for each in measured for task, effort in each.writing.items()}
            learning = spent_by(tx, "task_id", Selection(owner=owner, purpose="learning"))
            others = [
                _effort(each.requests, each.usage, _time_taken_ms(tx, task))
                for task, each in learning.items()
                if task not in writing
            ]
            tools = {each.key for each in live if each.key.kind == "tool"}
            offers = (_offer(tx, each, user, now, timezone) for each in measured if each.key in tools)
            return SavingsOverview(
                components=[each.payoff() for each in sorted(measured, key=lambda each: -len(each.with_it))],
                other_learning=_total(others),
                saved=_less(_total(savings.values()), [*writing.values(), *others]),
                offers=[each for each in offers if each],
            )

        overview = await self.store.read(read)
        offers = [each for each in overview.offers if not await self._is_scheduled(each.tool, user)]
        return overview.model_copy(update={"offers": offers})

    async def _is_scheduled(self, tool: str, user: User) -> bool:
        users = await self.dependents.of(Key("tool", tool), user)
        return any((each.kind, each.owner) == ("schedule", user.name) for each in users)


def _work_before(
    tx: Transaction, owner: str | None, live: Sequence[CatalogueEntry]
) -> dict[Key, list[FinishedTask]]:
    """Return the repeated work that each component was written from, or that its description fits."""
    found: dict[Key, list[FinishedTask]] = {}
    for decision in tables.repeated_work(tx, owner):
        keys = tables.components_from(tx, decision)
        if not keys and (tool := tool_for(tables.signs_of(tx, decision, limit=3), live)):
            keys = [tool.key]
        for key in keys:
            found.setdefault(key, []).extend(each.task for each in tables.signs_of(tx, decision))
    return found


def _measure(tx: Transaction, key: Key, like: Sequence[FinishedTask], owner: str | None) -> _Measured:
    versions = [each.outline for each in latest_versions(tx, key, MAX_VERSIONS)]
    authors = {each.author.task_id for each in versions if owner in (None, each.author.name)}
    writing = {}
    for task_id in filter(None, authors):
        charged = spent(tx, Selection(task_id=task_id))
        writing[task_id] = _effort(charged.requests, charged.usage, _time_taken_ms(tx, task_id))
    checks = spent_by(tx, "task_id", Selection(owner=owner, component=key.id))
    later = [
        _effort(each.requests, each.usage, 0, tasks=0) for at, each in checks.items() if at not in writing
    ]
    used = tables.tasks_using(tx, [each.digest for each in versions], owner)
    # A task that loads a skill still runs scripts, and so is among the like tasks too.
    used_in = {each.task_id for each in used}
    return _Measured(
        key,
        [each for each in like if each.task_id not in used_in],
        [each for each in used if each.task_id not in writing],
        writing | {key.id: _total(later)},
    )


def _offer(
    tx: Transaction, measured: _Measured, user: User, now: datetime, timezone: str
) -> ScheduleOffer | None:
    own = [each for each in (*measured.before, *measured.with_it) if each.owner == user.name]
    cron = cron_for([local_time(each.finished_ms - each.duration_ms, timezone) for each in own], now)
    if cron is None:
        return None
    return ScheduleOffer(
        tool=measured.key.name,
        cron=cron,
        timezone=timezone,
        when=in_words(Fields(cron=cron, timezone=timezone)),
        tasks=len(own),
        arguments=_latest_arguments(tx, measured, user),
    )


def _latest_arguments(tx: Transaction, measured: _Measured, user: User) -> Json | None:
    """Read them from the log, since a tool that writes files has no recording of a call that went well."""
    own = [each for each in measured.with_it if each.owner == user.name]
    if not own:
        return None
    task = max(own, key=lambda each: each.finished_ms)
    arguments = last_arguments(events_of(tx, task.session_id, task.task_id, task.seq_no), measured.key.name)
    text = json.dumps(arguments)
    # A schedule would send a mask as it stands, in place of the secret.
    return arguments if len(text) <= MAX_ARGUMENT_CHARS and REDACTED not in text else None


def _time_taken_ms(tx: Transaction, task_id: str) -> int:
    """Return 0 for a task that is unfinished or deleted."""
    for origin in task_origins(tx, [task_id]):
        types = [TaskStarted.type, *ENDINGS]
        if ends := find_events(
            tx, origin.session_id, types, after_seq=origin.seq_no, task_id=task_id, limit=2
        ):
            return ends[-1].time_ms - ends[0].time_ms
    return 0


def _of_task(task: FinishedTask) -> Effort:
    return _effort(task.steps, task.usage, task.duration_ms)


def _effort(steps: int, usage: Usage, duration_ms: int, tasks: int = 1) -> Effort:
    tokens = usage.input_tokens + usage.output_tokens
    cost_usd = usage.cost_usd if tokens else usage.cost_usd or 0
    return Effort(tasks=tasks, steps=steps, tokens=tokens, cost_usd=cost_usd, duration_ms=duration_ms)


def _total(efforts: Iterable[Effort], factor: float = 1) -> Effort:
    parts = [*efforts]
    costs = [each.cost_usd for each in parts if each.cost_usd is not None]
    return Effort(
        tasks=sum(each.tasks for each in parts),
        steps=factor * sum(each.steps for each in parts),
        tokens=factor * sum(each.tokens for each in parts),
        cost_usd=factor * sum(costs) if len(costs) == len(parts) else None,
        duration_ms=factor * sum(each.duration_ms for each in parts),
    )


def _less(whole: Effort, parts: Iterable[Effort], tasks: int | None = None) -> Effort:
    return _total([whole, _total(parts, -1)]).model_copy(update={"tasks": tasks or whole.tasks})
