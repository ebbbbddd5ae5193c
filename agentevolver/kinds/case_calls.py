"""What code gets from `tools` during a case. Nothing here reaches the executor, a log or the outside.

An evolved tool without the network runs for real, in the case's folder. Any other is answered from the case.
"""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from agentevolver.capability import AgentEvolverError, Context, InvalidRequest
from agentevolver.component import Broken, CallResult, Components, Composition, Json, Version, clip, show
from agentevolver.gate import Viewpoint
from agentevolver.sandbox import Serve
from agentevolver.tool import MAX_DEPTH, Call, Map, read_question, undeclared

from .blame import with_import_hint
from .comparing import difference

R = TypeVar("R", bound=CallResult)

MAX_CALLS = 2000
MAX_TIME_S = 120.0
"""For all the calls of one case, since the caller's own clock stops while it waits."""
_ANSWER_KEYS = frozenset({"name", "arguments", "data", "error"})
_FORM = '"tools": [{"name": …, "arguments": {…}, "data": …}], with "error" and a text for a failure'

Run = Callable[[Version, Json, int, Serve], Awaitable[CallResult]]
"""Calls a used tool at a depth, in the case's folder."""


def check_answers(case: Json) -> None:
    """Raise `InvalidRequest` unless a case's `tools`, if it has any, are well formed."""
    answers = case.get("tools", [])
    if not (isinstance(answers, list) and all(map(_is_answer, answers))):
        raise InvalidRequest(f"A case answers for the tools that are used as {_FORM}.")


def _is_answer(given: object) -> bool:
    return (
        isinstance(given, dict)
        and given.keys() <= _ANSWER_KEYS
        and isinstance(given.get("name"), str)
        and isinstance(given.get("arguments", {}), dict)
        and isinstance(given.get("error", ""), str)
        and ("data" in given) != ("error" in given)
    )


@dataclass(frozen=True, slots=True)
class UsedVersions:
    """The evolved versions that a bench's cases find under the names of tools."""

    components: Components
    composition: Composition
    viewpoint: Viewpoint

    async def find(self, name: str) -> tuple[Version, Json | None] | None:
        """Return a version and the schema of the arguments, which is `None` for an action that is gone."""
        entry = await self.composition.holder(name, Context(Path(), self.viewpoint.session_id))
        match self.viewpoint.revision:
            case version, contract if entry and entry.key == version.key:
                interface = contract.interface
            case version, contract if (version.kind, version.name) == ("tool", name):
                interface = contract.interface
            case _ if entry:
                version, interface = await self.components.version(entry.key, entry.digest), entry.interface
            case _:
                return None
        if version.kind == "tool":
            return version, interface
        return version, interface.get(name.removeprefix(f"{version.name}_"), {}).get("parameters")


class CaseCalls:
    """Serves one case."""

    def __init__(self, versions: UsedVersions, run: Run, answers: Sequence[Json]) -> None:
        self._versions = versions
        self._run = run
        self._answers = answers
        self._given: set[int] = set()
        self._made = 0
        self._spent_s = 0.0
        self._fault = ""
        self.lack = ""
        """What the case lacks for the code to be judged by it."""

    def serving(self, version: Version) -> Serve:
        return partial(self._serve, (version,))

    def judged(self, answer: R, *, failed: bool | None = None) -> R:
        """Keep a call that could not be made, or that crashed, from passing for the code's own refusal."""
        failed = answer.outcome != "answered" if failed is None else failed
        if problem := self.lack or (failed and self._fault):
            return answer.model_copy(update={"outcome": "blocked", "message": problem, "data": None})
        return answer

    async def hinted(self, answer: R, version: Version) -> R:
        return await with_import_hint(answer, version, self._versions.find)

    async def _serve(self, chain: tuple[Version, ...], sent: object) -> dict[str, Any]:
        began, spent_s = time.monotonic(), self._spent_s
        try:
            match read_question(sent):
                case Call(name, arguments):
                    return await self._call(chain, name, arguments)
                case Map(name, calls):
                    results = []
                    for arguments in calls:
                        results.append(await self._call(chain, name, arguments))
                        self._spent_s = spent_s + time.monotonic() - began
                    return {"results": results}
            return {"data": None}
        except (AgentEvolverError, Broken) as error:
            self._fault = self._fault or str(error)
            return {"error": str(error)}
        finally:
            self._spent_s = spent_s + time.monotonic() - began

    async def _call(self, chain: tuple[Version, ...], name: str, arguments: Json) -> dict[str, Any]:
        self._made += 1
        if self._made > MAX_CALLS or self._spent_s > MAX_TIME_S:
            raise Broken(f"One case may make {MAX_CALLS:,} calls of other tools, in {MAX_TIME_S:g} s in all.")
        if name not in chain[-1].uses:
            raise Broken(undeclared(chain[-1].name, name))
        version, parameters = await self._versions.find(name) or (None, {})
        if (version and version.key in [each.key for each in chain]) or len(chain) > MAX_DEPTH:
            raise Broken(f"{name} was not run, since it would wait for itself or is nested too deeply.")
        answer = self._answer(name, arguments)
        if answer is None and version and version.runs_in_cases:
            result = await self._run(version, arguments, len(chain), partial(self._serve, (*chain, version)))
            return self._for_code(name, result)
        if mismatch := _mismatch(name, arguments, parameters):
            raise Broken(mismatch)
        if answer is None:
            wanted = f'{{"name": {show(name)}, "arguments": {clip(show(arguments), 150)}, "data": …}}'
            self.lack = self.lack or f'{name} is never run in a case. Add its answer: "tools": [{wanted}].'
            raise Broken(self.lack)
        return {key: answer[key] for key in ("data", "error") if key in answer}

    def _answer(self, name: str, arguments: Json) -> Json | None:
        """Return the first answer that fits and is unused, or else the last that fits."""
        fitting = [
            place
            for place, each in enumerate(self._answers)
            if each["name"] == name and not difference(each.get("arguments", arguments), arguments)
        ]
        if not fitting:
            return None
        chosen = next((place for place in fitting if place not in self._given), fitting[-1])
        self._given.add(chosen)
        return self._answers[chosen]

    def _for_code(self, name: str, result: CallResult) -> dict[str, Any]:
        if result.outcome == "answered":
            is_text = result.data is None and result.message not in ("", "null")
            return {"data": result.message if is_text else result.data}
        if result.outcome not in ("crashed", "blocked"):
            return {"error": result.message}
        self._fault = self._fault or f"{name} {result.outcome}. {result.message}"
        return {"error": f"{name} crashed. " * (result.outcome == "crashed") + result.message}


def _mismatch(name: str, arguments: Json, parameters: Json | None) -> str | None:
    """Say why a call that is answered from the case would be rejected if it were real."""
    if parameters is None:
        return f"There is no longer an action called {name}."
    if missing := set(parameters.get("required", ())) - arguments.keys():
        return f"{name} needs the argument {min(missing)}."
    if unknown := arguments.keys() - parameters.get("properties", arguments).keys():
        return f"{name} has no argument {min(unknown)[:64]}."
    return None
