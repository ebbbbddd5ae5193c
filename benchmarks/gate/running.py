"""Running every program once, in the real sandbox and by the gate's own code, and keeping its answers."""

import ast
import json
import os
import tempfile
import warnings
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentevolver import Client, Config, Gateway, Runtime
from agentevolver.component import Author, Case, Grants, Json, Version, canonical, fingerprint, sha256
from agentevolver.gate import Probe
from agentevolver.gateway import Listener
from agentevolver.kinds.answers import Answer
from agentevolver.kinds.default.tool.opinions import answers
from agentevolver.kinds.runner import ScratchWorkers, ToolRunner
from agentevolver.model import ScriptedServer
from agentevolver.sandbox import Sandbox

from .data import CannotMeasure, Task

TESTS_CPU_S = 3
_TESTED = """{program}
{tests}
def passes_its_tests():
    import random
    random.seed(0)
    check({name})
"""


@dataclass(frozen=True, slots=True)
class Server:
    client: Client
    model: ScriptedServer
    runner: ToolRunner


@asynccontextmanager
async def serving(**settings: Any) -> AsyncIterator[Server]:
    """Serve an empty home, with a scripted model and none of this machine's own settings."""
    environ = {name: value for name, value in os.environ.items() if not name.startswith("AGENTEVOLVER_")}
    token = environ["AGENTEVOLVER_GATEWAY_TOKEN"] = os.urandom(16).hex()
    with tempfile.TemporaryDirectory(prefix="gate-accuracy-") as home:
        async with ScriptedServer() as model:
            config = Config.load(home, environ=environ | model.environment, gateway={"port": 0}, **settings)
            async with (
                Runtime(config) as runtime,
                Gateway(runtime) as gateway,
                Listener(gateway) as listener,
                Client(f"http://127.0.0.1:{listener.port}", token) as client,
            ):
                if runtime.require(Sandbox).level == "process":
                    raise CannotMeasure("No confining sandbox works here. See `agentevolver doctor`.")
                yield Server(client, model, runtime.require(ToolRunner))


class Outputs:
    """What one task's programs answered. A run that is in the cache is not made again."""

    def __init__(self, task: Task, scratch: ScratchWorkers, cache: Path) -> None:
        self._task = task
        self._scratch = scratch
        self._path = cache / f"{task.number}.json"
        self._runs: dict[str, Json] = json.loads(self._path.read_text()) if self._path.exists() else {}
        self._changed = False

    async def is_correct(self, program: str) -> bool:
        """Whether it passes HumanEval's tests."""
        runs = self._runs_of(program)
        if "correct" not in runs:
            source = _TESTED.format(program=program, tests=self._task.tests, name=self._task.name)
            version = _version("passes_its_tests", source)
            (answer,) = await self._scratch.run_many(version, [{}], cpu_s=TESTS_CPU_S)
            runs["correct"], self._changed = bool(answer and answer.success), True
        return bool(runs["correct"])

    async def answers(self, program: str, inputs: Sequence[Probe]) -> list[Answer | None]:
        runs, keys = self._runs_of(program), [canonical(each.given) for each in inputs]
        if new := {key: probe for key, probe in zip(keys, inputs, strict=True) if key not in runs}:
            found = await answers(
                self._scratch, _version(self._task.name, program), [*new.values()], self._alone
            )
            kept = {"outcome", "message", "data"}
            runs |= {
                key: each and each.model_dump(include=kept) for key, each in zip(new, found, strict=True)
            }
            self._changed = True
        return [runs[key] and Answer(**runs[key]) for key in keys]

    def save(self) -> None:
        if self._changed:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            (partial := self._path.with_suffix(".partial")).write_text(json.dumps(self._runs))
            partial.replace(self._path)

    async def _alone(self, version: Version, case: Case) -> Answer:
        return await self._scratch.run(version, case.body["arguments"], timeout_s=TESTS_CPU_S)

    def _runs_of(self, program: str) -> Json:
        """Programs that differ only in their comments share their runs."""
        try:
            with warnings.catch_warnings(action="ignore"):
                program = ast.unparse(ast.parse(program))
        except SyntaxError:
            pass
        return self._runs.setdefault(sha256(program), {})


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
