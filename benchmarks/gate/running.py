"""Running versions in the real sandbox: case by case on the gate's own bench, or as a whole proposal."""

import os
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from agentevolver import Client, Config, Gateway, Runtime
from agentevolver.component import Components
from agentevolver.component.text import fingerprint
from agentevolver.component.types import (
    Author,
    Broken,
    Case,
    CaseResult,
    Check,
    Grants,
    ProposalReport,
    Version,
)
from agentevolver.gate.types import Family
from agentevolver.gateway import Listener
from agentevolver.kinds import Families
from agentevolver.kinds.default.tool.bench import ToolBench
from agentevolver.kinds.runner import ScratchWorkers, ToolRunner
from agentevolver.sandbox import Sandbox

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
    runner: ToolRunner
    components: Components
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

    async def observe(self, exercise: Exercise, sources: Sequence[str]) -> list[Observed]:
        """Run each version once on each case. They share a worker, whose start costs as much as 30 cases."""
        async with self.runner.scratch(offline=True) as scratch:
            return [await self._observe(scratch, exercise, source) for source in sources]

    async def _observe(self, scratch: ScratchWorkers, exercise: Exercise, source: str) -> Observed:
        version = _version(exercise.name, source)
        try:
            await ToolBench(self.runner, self.components, scratch, version).contract()
        except Broken as error:
            return Observed(exercise, source, Check(name="contract", status="failed", detail=str(error)), {})
        # A bench runs nothing after a time-out, so each case has its own.
        results = {
            case.id: await ToolBench(self.runner, self.components, scratch, version).run(case)
            for case in exercise.cases
        }
        return Observed(exercise, source, Check(name="contract", status="passed", detail=""), results)


def _version(name: str, source: str) -> Version:
    return Version(
        kind="tool",
        name=name,
        version=1,
        digest=fingerprint(source),
        description="",
        mutates=False,
        grants=Grants(),
        author=Author(name="benchmark", kind="operator"),
        created_at="",
        files={"tool.py": source},
    )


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
            if runtime.require(Sandbox).level == "process":
                raise CannotMeasure("No confining sandbox works here. See `agentevolver doctor`.")
            family, level = runtime.require(Families)["tool"], runtime.require(Sandbox).level
            yield Server(client, runtime.require(ToolRunner), runtime.require(Components), family, level)
