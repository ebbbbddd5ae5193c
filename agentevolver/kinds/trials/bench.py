"""Running a task several times with a candidate and with what is live, and weighing the two."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from agentevolver.agent import Agent
from agentevolver.capability import Context
from agentevolver.component import (
    Case,
    CaseResult,
    CaseStatus,
    Contract,
    Json,
    Trials,
    Version,
    clip,
    counted,
    show,
)
from agentevolver.gate import Bench, Candidate
from agentevolver.meter import Account

from .cases import EXPECTATIONS
from .runner import Trial, TrialRunner


@dataclass(frozen=True, slots=True)
class _Attempt:
    problem: str | None
    tokens: int
    loaded: bool


class TrialBench(Bench):
    """`describe` gives the contract. `task_agent` gives the agent that does a task in a run's context."""

    def __init__(
        self,
        trial_runner: TrialRunner,
        candidate: Candidate,
        base_context: Context,
        describe: Callable[[Version, Context], Awaitable[Contract]],
        task_agent: Callable[[Context], Awaitable[Agent]],
    ) -> None:
        self._trial_runner = trial_runner
        self._candidate = candidate
        self._base_context = base_context
        self._describe = describe
        self._task_agent = task_agent
        self._settings = trial_runner.settings
        self._results: dict[str, CaseResult] = {}

    async def contract(self) -> Contract:
        return await self._describe(self._candidate.version, self._base_context)

    async def run(self, case: Case) -> CaseResult:
        version, runs = self._candidate.version, self._settings.runs
        try:
            async with asyncio.TaskGroup() as group:
                sides = [
                    [group.create_task(self._attempt(case.body, side)) for _ in range(runs)]
                    for side in (version, self._candidate.live)
                ]
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        ours, theirs = ([task.result() for task in side] for side in sides)
        trials = Trials(
            runs=runs,
            passes=sum(each.problem is None for each in ours),
            live_passes=sum(each.problem is None for each in theirs),
            tokens=sum(each.tokens for each in ours),
            live_tokens=sum(each.tokens for each in theirs),
            loads=sum(each.loaded for each in ours) if version.kind == "skill" else None,
        )
        files = case.body.get("files")
        self._results[case.id] = CaseResult(
            case_id=case.id,
            status=status_of(trials),
            origin=case.origin,
            given=show(case.body["task"]) + (f" with the files {show(files)}" if files else ""),
            expected=show({key: case.body[key] for key in EXPECTATIONS if key in case.body}),
            actual=compared([trials]),
            detail=clip(next((each.problem for each in ours if each.problem), "")),
            trials=trials,
        )
        return self._results[case.id]

    def shortfall(self, own: Sequence[Case]) -> str | None:
        # Otherwise a version that never does the job would pass, as long as what is live fails too.
        results = [self._results[case.id] for case in own]
        if not results or any(each.trials and each.trials.passes for each in results):
            return None
        return f"It failed every run of its own tasks. In the first: {results[0].detail}"

    def summary(self, results: Sequence[CaseResult]) -> str:
        trials = [result.trials for result in results if result.trials]
        return compared(trials) if trials else ""

    async def _attempt(self, case: Json, version: Version | None) -> _Attempt:
        checked = self._candidate.version
        trial = Trial(checked.key, version)
        payer = Account.of(self._candidate.ctx, "trial", checked.key.id, checked.digest)
        async with self._trial_runner.open(self._base_context, trial, payer) as ctx:
            problem = await self._trial_runner.run(await self._task_agent(ctx), case, ctx)
        return _Attempt(problem, trial.tokens, trial.loaded)


def status_of(trials: Trials) -> CaseStatus:
    """Few runs are noisy, so only the starkest loss fails. Short of full agreement, a person judges."""
    if trials.live_passes == trials.runs:
        return "passed" if trials.passes == trials.runs else "changed" if trials.passes else "failed"
    return "changed"


def compared(cases: Sequence[Trials]) -> str:
    """Put the two sides into words, without flattering the candidate."""
    runs, passes, live_passes, tokens, live_tokens = (
        sum(getattr(each, field) for each in cases)
        for field in ("runs", "passes", "live_passes", "tokens", "live_tokens")
    )
    how = (
        "Better than" if passes > live_passes else "Worse than" if passes < live_passes else "No better than"
    )
    words = (
        f"{how} what is live: it passed {passes} of {counted(runs, 'run')} against {live_passes}, "
        f"and used {tokens:,} tokens against {live_tokens:,}."
    )
    if cases[0].loads is None:
        return words
    loads = sum(each.loads or 0 for each in cases)
    return f"{words} The skill was {f'loaded in {loads}' if loads else 'never loaded'}."
