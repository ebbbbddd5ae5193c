"""Proposing versions to a real gateway, whose gate runs them in the real sandbox."""

import os
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from agentevolver import Client, Config, Gateway, Listener, Runtime
from agentevolver.extension.family import Family
from agentevolver.extension.types import Case, CaseResult, Check, ProposalReport

from .exercises import CannotMeasure, Exercise

CASE_TIMEOUT_S = 1
"""A tenth of the default, since a variant that loops for ever waits it out on case after case."""


@dataclass(frozen=True, slots=True)
class Observed:
    """What one version did on every case of its exercise."""

    exercise: Exercise
    source: str
    contract: Check
    results: dict[str, CaseResult]
    """Empty if it does not load."""

    def passes(self, *cases: Case) -> bool:
        return bool(self.results) and all(self.results[case.id].status == "passed" for case in cases)


@dataclass(frozen=True, slots=True)
class Server:
    client: Client
    tools: Family
    sandbox: str

    async def hold_out(self, name: str, cases: Sequence[Case]) -> None:
        if cases:
            bodies = [case.body for case in cases]
            await self.client.call("extension.cases.add", kind="tool", name=name, cases=bodies)

    async def propose(self, name: str, source: str, cases: Sequence[Case]) -> ProposalReport:
        proposal = {"files": {"tool.py": source}, "cases": [case.body for case in cases]}
        report = await self.client.call("extension.propose", kind="tool", name=name, **proposal)
        return ProposalReport.model_validate(report)

    async def observe(self, exercise: Exercise, source: str) -> Observed:
        """Run a version once on each case, by proposing it with all of them as its own."""
        results: dict[str, CaseResult] = {}
        while True:
            # A report leaves out what came after a time-out, and what it has no room for.
            unknown = [case for case in exercise.cases if case.id not in results]
            report = await self.propose(exercise.name, source, unknown)
            ran = [each for each in report.check("own_cases").cases if each.status != "skipped"]
            results |= {each.case_id: each for each in ran}
            if not ran or len(ran) == len(unknown):
                return Observed(exercise, source, report.check("contract"), results if ran else {})


@asynccontextmanager
async def serving() -> AsyncIterator[Server]:
    """Serve an empty home, with none of this machine's own settings."""
    environ = {name: value for name, value in os.environ.items() if not name.startswith("AGENTEVOLVER_")}
    token = environ["AGENTEVOLVER_GATEWAY_TOKEN"] = os.urandom(16).hex()
    with tempfile.TemporaryDirectory(prefix="gate-accuracy-") as home:
        evolution = {"case_timeout_s": CASE_TIMEOUT_S}
        config = Config.load(home, environ=environ, examiner="off", evolution=evolution, gateway={"port": 0})
        async with (
            Runtime(config) as runtime,
            Gateway(runtime) as gateway,
            Listener(gateway) as listener,
            Client(f"http://127.0.0.1:{listener.port}", token) as client,
        ):
            if runtime.sandbox.level == "process":
                raise CannotMeasure("No confining sandbox works here. See `agentevolver doctor`.")
            yield Server(client, runtime.extensions.families["tool"], runtime.sandbox.level)
