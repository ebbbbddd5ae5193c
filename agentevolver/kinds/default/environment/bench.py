"""Trying an environment. The sandbox is given a case's actions and files; the server compares."""

import asyncio
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack
from functools import partial

from pydantic import ValidationError

from agentevolver.component import (
    FILE_KEYS,
    MAX_DESCRIPTION_CHARS,
    MAX_SHOWN_CHARS,
    Broken,
    Case,
    CaseFiles,
    CaseResult,
    Contract,
    Json,
    Permits,
    Requests,
    Version,
    clip,
    show,
)
from agentevolver.environment import STATE
from agentevolver.gate import Bench
from agentevolver.sandbox import Sandbox, Worker
from agentevolver.tool import NAME_PATTERN

from ...answers import Answer
from ...comparing import DEFAULT_TOLERANCE, difference, file_difference, side_by_side
from ...http_cases import answers_of, held_back, unexpected_requests
from ...runner import ScratchWorkers, ToolRunner, request_for
from ..tool.bench import unusable
from .replies import HANDLER, Described, each_answer

MIN_STEP_CHARS = 150
MAX_ACTIONS = 16
"""Every action takes room in every prompt that lists the environment."""


class EnvironmentBench(Bench):
    def __init__(
        self,
        runner: ToolRunner,
        sandbox: Sandbox,
        permits: Permits,
        files: CaseFiles,
        owner: AsyncExitStack,
        used: ScratchWorkers,
        version: Version,
        *,
        offline: bool,
    ) -> None:
        self._runner = runner
        self._sandbox = sandbox
        self._permits = permits
        self._files = files
        self._owner = owner
        self._used = used
        self._version = version
        self._offline = offline
        self._workers: dict[bool, Worker] = {}
        """By whether they lead to the broker."""
        self._requests = Requests()
        self._hangs = False

    async def contract(self) -> Contract:
        answer = await self._ask({})
        if not answer.success:
            raise Broken(
                clip(f"{answer.message.removeprefix('RegistrationError: ')}\n{answer.trace}".strip())
            )
        try:
            loaded = Contract.model_validate(answer.data)
            actions = {name: Described.model_validate(each) for name, each in loaded.interface.items()}
        except ValidationError:
            raise Broken("It could not be described.") from None
        if len(actions) > MAX_ACTIONS:
            raise Broken(f"It may have at most {MAX_ACTIONS} actions, {STATE} included.")
        for name, action in actions.items():
            await asyncio.to_thread(_check_action, f"{self._version.name}_{name}", action)
        description = self._version.description or loaded.description or self._version.name.replace("_", " ")
        return Contract(
            description=description[:MAX_DESCRIPTION_CHARS],
            interface={name: action.model_dump() for name, action in actions.items()},
        )

    async def run(self, case: Case) -> CaseResult:
        body = case.body
        steps = [*body["steps"]]
        if "expect_state" in body:
            steps.append({"action": STATE, "arguments": {}, "expect": body["expect_state"]})
        expected = [_expectation(step) for step in steps]
        result = CaseResult(
            case_id=case.id,
            status="skipped",
            origin=case.origin,
            given=_by_step(f"{step['action']} {show(step['arguments'])}" for step in steps),
            expected=_by_step(expected),
            detail="It was not run, since an earlier case timed out.",
        )
        self._requests = Requests()
        if self._hangs:
            return result
        # The state is always asked for, so that the code cannot tell whether it will be compared.
        taken: list[tuple[str, Json]] = [
            *((step["action"], step["arguments"]) for step in body["steps"]),
            (STATE, {}),
        ]
        given, wanted = [await self._files.read(body.get(key, {})) for key in FILE_KEYS]
        reply = await self._ask({"steps": taken, "close": True}, given, wanted, case)
        self._requests = reply.requests
        self._hangs = reply.timed_out and case.origin != "examiner"
        answers = each_answer(reply, len(taken))
        tolerance = body.get("tolerance", DEFAULT_TOLERANCE)
        problem = _first_problem([*steps, {"action": STATE}], answers, tolerance) if reply.success else None
        problem = problem or (file_difference(wanted, reply.files) if reply.success else _crashed(reply))
        problem = held_back(reply.requests) or problem or unexpected_requests(body, reply.requests)
        columns = [_compared(step, answer, tolerance) for step, answer in zip(steps, answers, strict=False)]
        return result.model_copy(
            update={
                "expected": _by_step(ours for ours, _ in columns),
                "status": "failed" if problem else "passed",
                "actual": _by_step(theirs for _, theirs in columns),
                "detail": clip(problem or ""),
                "requests": reply.requests.lines(),
            }
        )

    def last_requests(self) -> Requests:
        return self._requests

    def shortfall(self, own: Sequence[Case]) -> str | None:
        writes = self._version.mutates and not self._version.grants.sends_changes
        if writes and not any("expect_files" in case.body for case in own):
            return "One that writes files needs a case with expect_files. If it does not, leave out mutates."
        return None

    async def _ask(
        self,
        request: Json,
        files: Mapping[str, bytes] | None = None,
        collect: Collection[str] = (),
        case: Case | None = None,
    ) -> Answer:
        version = self._version
        reads = case and case.reads_for and not self._offline
        access = await self._permits.access(
            version, answers_of(case) if case else None, "reads" if reads else "nothing"
        )
        if (brokered := access is not None) not in self._workers:
            policy = await self._permits.policy(version, offline=self._offline, brokered=brokered)
            self._workers[brokered] = await self._owner.enter_async_context(
                self._sandbox.worker(HANDLER, policy)
            )
        calls = self._used.case_calls(self._workers[brokered], case.body.get("tools", ()) if case else ())
        call = partial(
            self._workers[brokered].call,
            request_for(version) | request,
            timeout_s=self._runner.case_timeout_s(version),
            serve=calls.serving(version),
            files=files,
            collect=collect,
        )
        reply = await self._runner.through_broker(call, version, access)
        steps = each_answer(reply, len(request["steps"])) if "steps" in request else [reply]
        hinted = [await calls.hinted(each, version) for each in steps]
        if wrong := next((ours for ours, its in zip(hinted, steps, strict=True) if ours is not its), None):
            return wrong
        return calls.judged(reply, failed=not all(each.success for each in steps))


def _check_action(tool: str, action: Described) -> None:
    if not re.fullmatch(NAME_PATTERN, tool):
        raise Broken(f"An action would be offered as {tool[:80]!r}. Keep that to 64 ASCII characters.")
    if len(action.description) > MAX_DESCRIPTION_CHARS:
        raise Broken(f"Describe {tool} in at most {MAX_DESCRIPTION_CHARS:,} characters.")
    if problem := unusable(action.parameters):
        raise Broken(f"The arguments of {tool} have no usable schema: {problem}")


def _by_step(texts: Iterable[str]) -> str:
    """Give each step a line, cutting each alike so that a late one is still shown."""
    lines = [" ".join(text.splitlines()) for text in texts]
    return "\n".join(clip(line, max(MIN_STEP_CHARS, MAX_SHOWN_CHARS // len(lines))) for line in lines)


def _expectation(step: Json) -> str:
    return show(step["expect"]) if "expect" in step else "a refusal" if "expect_failure" in step else "any"


def _compared(step: Json, answer: Answer, tolerance: float) -> tuple[str, str]:
    if "expect" in step and answer.success and answer.data is not None:
        return side_by_side(step["expect"], answer.data, tolerance, MIN_STEP_CHARS)
    return _expectation(step), answer.summary


def _first_problem(steps: Sequence[Json], answers: Sequence[Answer], tolerance: float) -> str | None:
    for number, (step, answer) in enumerate(zip(steps, answers, strict=False), 1):
        if problem := _problem(step, answer, tolerance):
            return f"Step {number}, {step['action']}: {problem}"
    return None


def _problem(step: Json, answer: Answer, tolerance: float) -> str | None:
    if answer.outcome == "crashed":
        return _crashed(answer)
    if "expect_failure" in step and answer.outcome != "blocked":
        return f"Expected a refusal, got {answer.summary}." if answer.success else None
    if not answer.success:
        return f"Expected a result, but the action was {answer.summary}"
    return difference(step["expect"], answer.data, tolerance) if "expect" in step else None


def _crashed(answer: Answer) -> str:
    crashed = "It crashed. " * (answer.outcome != "blocked")
    return f"{crashed}{clip(answer.message, 500)}\n{answer.trace}".strip()
