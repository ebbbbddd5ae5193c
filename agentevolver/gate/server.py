"""The gate: seven checks, the secret ones last."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

from agentevolver.capability import AgentEvolverError, Context, NotFound, Rights, Slots, User
from agentevolver.component import (
    CHECKS,
    DISPUTABLE,
    RUNS,
    Broken,
    Case,
    CaseResult,
    CaseStatus,
    Check,
    CheckName,
    Components,
    Contract,
    EvolutionSettings,
    Submission,
    UsageMeter,
    Version,
    clip,
    held_out_cases,
    hidden_from,
    inherited_cases,
    latest_generation,
    live_digest,
    load_case,
    load_version,
    name_conflict,
    tool_names,
    with_kept_reads,
    with_recorded_answers,
)
from agentevolver.config import Config
from agentevolver.store import Transaction
from agentevolver.tool import Tools

from .api_cases import ApiCases, offline_summary, waits_for_reads
from .benches import hidden_bench
from .checks import skipped, tally, too_few
from .differences import Difference
from .examiner import Examiner
from .neighbours import Neighbours
from .policy import NO_SECOND_AUTHOR
from .replays import Replay, calls_to_replay
from .second_opinions import SecondOpinions
from .tries import spend_try
from .types import Bench, Candidate, CaseSource, Family
from .unsent import run_unsent, unsent_summary

MAX_RUNNING_GATES = 5


@dataclass(frozen=True, slots=True)
class GateInputs:
    """What a run of the gate starts from, read at one moment."""

    generation: int
    live: Version | None
    own: list[Case]
    inherited: list[Case]
    private: list[Case]
    """The inherited cases that the author may not see."""

    @classmethod
    def read(cls, tx: Transaction, version: Version, submission: Submission, user: User) -> Self:
        key, author = version.key, submission.author
        if version.grants.network and author.name != user.name and author.kind != "operator":
            # An operator asked for the check, but the author's code could send a private case anywhere.
            user = User(author.name)
        live = live_digest(tx, key)
        inherited = inherited_cases(tx, key)
        hidden = hidden_from(tx, key, inherited, user).difference(submission.cases)

        def loaded(case_id: str, *, own: bool = False) -> Case:
            case = load_case(tx, case_id)
            if own and not version.grants.hosts:
                return case
            return with_kept_reads(tx, key, case, author.name, own=own)

        return cls(
            latest_generation(tx),
            load_version(tx, key, live) if live else None,
            [loaded(case_id, own=True) for case_id in submission.cases],
            [loaded(case_id) for case_id in inherited if case_id not in hidden],
            [loaded(case_id) for case_id in inherited if case_id in hidden],
        )


@dataclass(slots=True)
class Findings:
    """What one run has found so far."""

    inputs: GateInputs
    contract: Contract | None = None
    checks: list[Check] = field(default_factory=list)
    statuses: dict[str, CaseStatus] = field(default_factory=dict)
    unexamined: str = ""
    """Why the examiner or an earlier run gave no held-out case, for the author to read."""
    owes_try: bool = False
    """Whether running a case that the author cannot see must still take one of their tries."""
    used: dict[str, str] = field(default_factory=dict)
    dependents: tuple[str, ...] = ()
    secret_cases: Sequence[Case] = ()
    held_out: Sequence[CaseResult] = ()
    differences: Sequence[Difference] = ()
    doubt: str | None = NO_SECOND_AUTHOR
    """Why second opinions do not vouch for the version."""

    @property
    def failed(self) -> bool:
        return any(check.status == "failed" for check in self.checks)

    def add(
        self, name: CheckName, results: Sequence[CaseResult], *lacks: str | None, summary: str = ""
    ) -> None:
        """Add a check, or replace the one of its name. Any of `lacks` fails it, whatever the results are."""
        check = tally(name, results, [each for each in lacks if each])
        place = CHECKS.index(name)
        self.checks[place : place + 1] = [
            check.model_copy(update={"detail": f"{check.detail} {summary}".strip()})
        ]
        self.statuses |= {result.case_id: result.status for result in results}

    def stop(self, why: str) -> Self:
        """Skip the checks that have not been made."""
        self.checks += [skipped(name, why) for name in CHECKS[len(self.checks) :]]
        return self


class Gate:
    def __init__(
        self,
        components: Components,
        config: Config,
        examiner: Examiner,
        opinions: SecondOpinions,
        meter: UsageMeter,
        tools: Tools,
        neighbours: Neighbours,
    ) -> None:
        self.case_sources: list[CaseSource] = []
        self._neighbours = neighbours
        self._tools = tools
        self._components = components
        self._config = config
        self._examiner = examiner
        self._opinions = opinions
        self._meter = meter
        self._slots = Slots(MAX_RUNNING_GATES, reserved=1)

    async def inputs(self, version: Version, submission: Submission, user: User) -> GateInputs:
        return await self._components.store.read(lambda tx: GateInputs.read(tx, version, submission, user))

    async def run(
        self,
        family: Family,
        version: Version,
        submission: Submission,
        ctx: Context,
        *,
        examine: bool,
        costs_try: bool,
        resend: bool = False,
        granted: bool = True,
    ) -> Findings:
        """Check a version. If the sandbox itself fails there is no verdict, and `Unavailable` is raised."""
        async with self._slots.take():
            findings = Findings(await self.inputs(version, submission, ctx.user), owes_try=costs_try)
            candidate = Candidate(version, findings.inputs.live, ctx, resend, granted=granted)
            candidate = await self._neighbours.placed(candidate, submission.author.session_id)
            async with family.bench(candidate, secret=False) as bench:
                await self._check_openly(family, candidate, bench, findings)
            if findings.contract and not findings.failed:
                await self._check_dependents(candidate, findings.contract, findings)
        if findings.failed or findings.contract is None:
            return findings.stop("An earlier check failed.")
        if version.grants.hosts:  # The examiner is shown the replies, so those just kept are read too.
            own = (await self.inputs(version, submission, ctx.user)).own
            findings.inputs = replace(findings.inputs, own=own)
            examine = examine and not waits_for_reads(findings.checks[CHECKS.index("own_cases")].cases)
        if examine and (
            error := await self._examiner.examine(
                family, version, findings.contract, submission, findings.inputs.own, ctx
            )
        ):
            findings.unexamined = f"The examiner gave no opinion: {clip(error, 300)}"
        for add_cases in self.case_sources:
            if lack := await add_cases(candidate, findings.contract, submission, findings.inputs.own):
                findings.unexamined = f"{findings.unexamined} {lack}".strip()
        async with self._slots.take():
            await self._check_secretly(family, candidate, findings)
        if findings.failed:
            return findings.stop("An earlier check failed.")
        own = findings.inputs.own
        panel = await self._opinions.panel(
            family, candidate, findings.contract, submission, own, findings.held_out
        )
        if isinstance(panel, str):
            return findings.stop(panel)
        async with self._slots.take(), hidden_bench(family, candidate) as bench:
            cases = [*own, *(each for each in findings.secret_cases if each.origin not in RUNS)]
            opinions = await self._opinions.check(bench, version.digest, panel, cases, findings.held_out)
        findings.add("held_out_cases", opinions.held_out, summary=findings.unexamined)
        findings.checks.append(opinions.check)
        findings.statuses |= {each.result.case_id: each.result.status for each in opinions.differences}
        findings.differences, findings.doubt = opinions.differences, opinions.doubt
        return findings

    @asynccontextmanager
    async def secret_bench(self, family: Family, candidate: Candidate) -> AsyncIterator[Bench]:
        """Open a bench for secret cases, once there is room for another run."""
        async with self._slots.take(), hidden_bench(family, candidate) as bench:
            yield bench

    async def _check_openly(
        self, family: Family, candidate: Candidate, bench: Bench, findings: Findings
    ) -> None:
        try:
            findings.used = await self._neighbours.check_declared(candidate)
            contract = await bench.contract()
            await self._check_names(candidate, contract)
        except Broken as error:
            findings.checks.append(Check(name="contract", status="failed", detail=str(error)))
            return
        own, inherited = findings.inputs.own, findings.inputs.inherited
        findings.contract = bench.informed(contract, own)
        findings.checks.append(Check(name="contract", status="passed", detail="It loads as what it claims."))
        api = ApiCases(self._components, family, candidate)
        results: dict[str, CaseResult] = {}
        if candidate.version.grants.network and not candidate.resend:
            own_ids = {case.id for case in own}
            results = await run_unsent(
                family, candidate, [each for each in inherited if each.id not in own_ids]
            )
        for case in (*own, *inherited):
            if case.id not in results:
                results[case.id] = await api.run(bench, case)
        own_results = [results[case_id] for case_id in dict.fromkeys(case.id for case in own)]
        lacks = (too_few(family, own), bench.shortfall(own))
        findings.add(
            "own_cases",
            own_results,
            *lacks,
            summary=offline_summary(own_results) or bench.summary(own_results),
        )
        inherited_results = await api.compared(bench, [results[case.id] for case in inherited])
        summary, lack = unsent_summary(inherited_results) or bench.summary(inherited_results), None
        # Whether a private case passed says something of its data, so it is run as sparingly as a secret one.
        if private := findings.inputs.private:
            if findings.failed or any(result.status == "failed" for result in inherited_results):
                inherited_results += [CaseResult(case_id=case.id, status="skipped") for case in private]
            elif not (lack := await self._spend_try(candidate, findings)):
                async with hidden_bench(family, candidate) as apart:
                    inherited_results += await api.compared(
                        apart, [await api.run(apart, case) for case in private]
                    )
                if candidate.version.grants.network:
                    summary = f"{summary} Other people's private cases ran without the network.".strip()
        summary = f"{summary} {offline_summary(inherited_results)}".strip()
        findings.add("inherited_cases", inherited_results, lack, summary=summary)

    async def _check_dependents(self, candidate: Candidate, contract: Contract, findings: Findings) -> None:
        spend_try = partial(self._spend_try, candidate, findings)
        found = await self._neighbours.run_dependents(candidate, contract, spend_try)
        findings.dependents = found.digests
        findings.checks.append(found.check)

    async def _check_names(self, candidate: Candidate, contract: Contract) -> None:
        """Refuse a name that something else answers to. One of the two would replace the other unchecked."""
        key = candidate.version.key
        if taken := await self._components.store.read(lambda tx: name_conflict(tx, key, contract)):
            raise Broken(f"It {taken}. Choose another.")
        for name in tool_names(key, contract.interface):
            if await _is_taken(self._tools, name, candidate):
                raise Broken(f"It would be called as {name}, the name of something else. Choose another.")

    async def _check_secretly(self, family: Family, candidate: Candidate, findings: Findings) -> None:
        await self._meter.flush()
        held_out, replay = await self._components.store.read(
            lambda tx: _secrets(tx, candidate.version, findings.contract)
        )
        if (held_out or replay.calls) and (spent := await self._spend_try(candidate, findings)):
            findings.add("held_out_cases", [], spent if held_out else None)
            findings.add("replay", [], None if held_out else spent)
            return
        async with hidden_bench(family, candidate) as bench:
            results = await _held_out_results(bench, held_out)
            findings.secret_cases, findings.held_out = [*held_out, *replay.answered], results
            findings.add("held_out_cases", results, summary=findings.unexamined)
            findings.add("replay", await replay.run(bench))

    async def _spend_try(self, candidate: Candidate, findings: Findings) -> str | None:
        """Take the one try that a run may cost, or say why there is none."""
        if not findings.owes_try:
            return None
        # It is never given back: code that could end a run at will would get its answers for nothing.
        findings.owes_try = False
        key, author = candidate.version.key, candidate.ctx.user.name
        settings = self._config.section(EvolutionSettings)
        return await self._components.change(lambda tx: spend_try(tx, key, author, settings))


async def _is_taken(tools: Tools, name: str, candidate: Candidate) -> bool:
    """Whether the author has another tool of this name: built in, from a plugin or a server, or a draft."""
    key, ctx = candidate.version.key, candidate.ctx
    try:
        holder = await tools.find(name, replace(ctx, rights=Rights(), generation=None))
    except AgentEvolverError as error:
        return not isinstance(error, NotFound)  # A withdrawn component has given its name up.
    ours = ("evolved", "draft") if key.kind == "tool" else (f"environment:{key.name}",)
    return holder is not None and holder.source not in ours


def _secrets(tx: Transaction, version: Version, contract: Contract | None) -> tuple[list[Case], Replay]:
    key = version.key
    held_out = [load_case(tx, *each) for each in held_out_cases(tx, key, contract).items()]
    replay = Replay(tx, version, calls_to_replay(tx, key))
    if version.grants.hosts:
        held_out = with_recorded_answers(tx, key, held_out, replay.answered)
    return held_out, replay


async def _held_out_results(bench: Bench, cases: Sequence[Case]) -> list[CaseResult]:
    results = []
    for case in cases:
        result = await bench.run(case)
        if case.origin in DISPUTABLE and result.status == "failed":
            # The examiner can only guess at an API's addresses, and an earlier run has no replies.
            status = "skipped" if bench.last_requests().refusals else "disputed"
            result = result.model_copy(update={"status": status})
        results.append(result)
    return results
