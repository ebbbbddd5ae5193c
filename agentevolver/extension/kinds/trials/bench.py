"""Running a task several times with a candidate and with what is live, and weighing the two."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import Field

from agentevolver.agent import Agent, Runner, TaskError
from agentevolver.capability import AgentEvolverError, Context, Unavailable
from agentevolver.config import Config, Section
from agentevolver.model import ModelError
from agentevolver.workspace import Workspace

from ...canonical import clip, counted, show
from ...family import Bench, Candidate
from ...files import MAX_CASE_FILE_BYTES, restored
from ...types import Case, CaseResult, CaseStatus, Contract, Json, Trials, Version
from .cases import EXPECTATIONS, unmet
from .stage import Stage, Trial


class TrialSettings(Section):
    table = "trials"

    runs: int = Field(3, ge=1, le=10, description="How often a skill's or agent's case is run on each side.")
    max_steps: int = Field(20, ge=1, description="How many replies one such run may take.")
    max_time_s: float = Field(300, gt=0, description="How long one such run may take.")


@dataclass(frozen=True, slots=True)
class _Attempt:
    problem: str | None
    tokens: int
    loaded: bool


class TrialBench(Bench):
    """`describe` gives the contract. `performer` gives the agent that does a task in a run's context."""

    def __init__(
        self,
        stage: Stage,
        candidate: Candidate,
        cast: Context,
        describe: Callable[[Version, Context], Awaitable[Contract]],
        performer: Callable[[Context], Awaitable[Agent]],
    ) -> None:
        self._stage = stage
        self._candidate = candidate
        self._cast = cast
        self._describe = describe
        self._performer = performer
        self._config = cast.require(Config)
        self._settings = self._config.section(TrialSettings)

    async def contract(self) -> Contract:
        return await self._describe(self._candidate.version, self._cast)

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
        return CaseResult(
            case_id=case.id,
            status=status_of(trials),
            origin=case.origin,
            given=show(case.body["task"]) + (f" with the files {show(files)}" if files else ""),
            expected=show({key: case.body[key] for key in EXPECTATIONS if key in case.body}),
            actual=compared([trials]),
            detail=clip(next((each.problem for each in ours if each.problem), "")),
            trials=trials,
        )

    def summary(self, results: Sequence[CaseResult]) -> str:
        trials = [result.trials for result in results if result.trials]
        return compared(trials) if trials else ""

    async def _attempt(self, case: Json, version: Version | None) -> _Attempt:
        trial = Trial(self._candidate.version.key, version)
        async with self._stage.open(self._cast, trial, self._candidate.ctx.user.name) as ctx:
            problem = await self._perform(case, ctx)
        return _Attempt(problem, trial.tokens, trial.loaded)

    async def _perform(self, case: Json, ctx: Context) -> str | None:
        workspace = Workspace(ctx.workspace, self._config.home)
        await asyncio.to_thread(_lay_out, workspace, case)
        agent = self._limited(await self._performer(ctx))
        try:
            outcome = await ctx.require(Runner).ask(agent, case["task"], ctx)
        except TaskError as error:
            # A model that cannot be reached says nothing about either side.
            if isinstance(error.__cause__, ModelError):
                raise Unavailable(f"The cases need a model, so there is no verdict. {error}") from None
            return f"It did not finish. {error}"
        return unmet(case, outcome, await asyncio.to_thread(_written, workspace, case))

    def _limited(self, agent: Agent) -> Agent:
        most = self._settings
        return agent.model_copy(
            update={
                "max_steps": min(agent.max_steps, most.max_steps),
                "max_time_s": min(agent.max_time_s or most.max_time_s, most.max_time_s),
            }
        )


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


def _lay_out(workspace: Workspace, case: Json) -> None:
    for name, data in restored(case.get("files", {})).items():
        workspace.write(name, data)


def _written(workspace: Workspace, case: Json) -> dict[str, bytes]:
    files = {}
    for name in case.get("expect_files", ()):
        with suppress(AgentEvolverError):
            files[name] = workspace.read(name, max_bytes=MAX_CASE_FILE_BYTES + 1)
    return files
