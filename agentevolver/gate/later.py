"""Checks that are made between runs of the gate: on calls, and on cases, that have come since."""

from collections.abc import Sequence

from agentevolver.capability import Context
from agentevolver.component import (
    Case,
    CaseResult,
    Components,
    Key,
    Permits,
    UsageMeter,
    Version,
    fitting,
    flag_failed_cases,
    latest_verification,
    live_digest,
    load_version,
    obstacle,
    with_recorded_answers,
    with_replay_results,
)
from agentevolver.config import Config
from agentevolver.event import Log
from agentevolver.store import Transaction

from .checks import MAX_EVIDENCE_BYTES, most_telling_first, summed, verdict_of
from .replays import Replay, calls_to_replay, unreplayed_calls
from .server import Gate
from .types import Candidate, Family
from .verdicts import Verdicts


class LaterChecks:
    def __init__(
        self,
        components: Components,
        gate: Gate,
        verdicts: Verdicts,
        permits: Permits,
        meter: UsageMeter,
        log: Log,
        config: Config,
    ) -> None:
        self._components = components
        self._gate = gate
        self._verdicts = verdicts
        self._permits = permits
        self._meter = meter
        self._log = log
        self._config = config

    async def replay_new_calls(self, family: Family, version: Version, ctx: Context) -> list[CaseResult]:
        """Add the calls recorded since to the evidence of a version that could be promoted."""

        def read(tx: Transaction) -> Replay:
            latest = latest_verification(tx, version.digest)
            waits = live_digest(tx, version.key) != version.digest
            is_ready = waits and not obstacle(tx, version.key, version.digest)
            return Replay(tx, version, unreplayed_calls(tx, latest) if latest and is_ready else [])

        await self._meter.flush()
        replay = await self._components.store.read(read)
        if not replay.calls:
            return []
        async with self._gate.secret_bench(family, Candidate(version, None, ctx)) as bench:
            results = self._masked(await replay.run(bench))
        await self._components.change(lambda tx: self._amend(tx, version, results))
        return results

    async def try_live(
        self, family: Family, key: Key, cases: Sequence[Case], ctx: Context
    ) -> list[CaseResult]:
        """Run an operator's new cases on the live version. Flag it if it fails any, and return those."""

        def read(tx: Transaction) -> tuple[Version | None, Sequence[Case]]:
            digest = live_digest(tx, key)
            live = load_version(tx, key, digest) if digest else None
            if not (live and live.grants.hosts):
                return live, cases
            return live, with_recorded_answers(
                tx, key, cases, Replay(tx, live, calls_to_replay(tx, key)).answered
            )

        # A skill's or an agent's cases cost tokens, so they wait until an operator has it checked again.
        if not (cases and family.runs_code):
            return []
        live, answered = await self._components.store.read(read)
        if live is None or not await self._permits.permitted(live):
            return []
        async with self._gate.secret_bench(family, Candidate(live, live, ctx)) as bench:
            failed = [result for case in answered if (result := await bench.run(case)).status == "failed"]
        await self._components.change(lambda tx: flag_failed_cases(self._log, tx, live, len(failed)))
        return self._masked(failed)

    def _amend(self, tx: Transaction, version: Version, results: Sequence[CaseResult]) -> None:
        stored = latest_verification(tx, version.digest)
        if stored is None or stored.verification.verdict != "passed":  # It was checked again meanwhile.
            return
        before = with_replay_results(tx, stored.verification)
        shown = {each.case_id: each for each in (*before.check("replay").cases, *results)}
        statuses = stored.statuses | {each.case_id: each.status for each in results}
        replayed = {*shown, *calls_to_replay(tx, version.key)} & statuses.keys()
        replay = summed(
            "replay",
            (statuses[each] for each in replayed),
            fitting(most_telling_first(shown.values()), MAX_EVIDENCE_BYTES),
        )
        checks = tuple(replay if each.name == "replay" else each for each in before.checks)
        after = before.model_copy(update={"checks": checks, "verdict": verdict_of(checks)})
        self._verdicts.record(tx, after, stored.own_cases, statuses)

    def _masked(self, results: Sequence[CaseResult]) -> list[CaseResult]:
        masked = self._config.redactor.redact_data([each.model_dump() for each in results])
        return [CaseResult.model_validate(each) for each in masked]
