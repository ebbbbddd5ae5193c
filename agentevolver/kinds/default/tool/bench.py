"""Trying a tool. The sandbox is given a case's arguments and files; the server compares the results."""

import asyncio
import re
from collections.abc import Awaitable, Sequence
from dataclasses import replace

from pydantic import ValidationError

from agentevolver.component import (
    DISPUTABLE,
    MAX_DESCRIPTION_CHARS,
    MAX_INLINE_BYTES,
    MAX_SHOWN_CHARS,
    Broken,
    Case,
    CaseResult,
    CaseStatus,
    Components,
    Contract,
    Json,
    Requests,
    Version,
    canonical,
    clip,
    fingerprint,
    request_changes,
    show,
    stored,
)
from agentevolver.gate import Bench, Comparison, Panel

from ...answers import Answer
from ...comparing import DEFAULT_TOLERANCE, difference, file_difference, side_by_side
from ...http_cases import answers_of, held_back, unexpected_requests
from ...runner import ScratchWorkers, ToolRunner
from .advice import advice
from .cases import EXPECTATIONS, expected_value, schema_problem, typed, unexpected
from .opinions import compare

MAX_SCHEMA_CHARS = 8000
MAX_MESSAGE_CHARS = 400
_ARGUMENT_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_SCHEMA_KEYS = frozenset({"type", "properties", "required", "description", "$defs"})


class ToolBench(Bench):
    def __init__(
        self, runner: ToolRunner, components: Components, scratch: ScratchWorkers, version: Version
    ) -> None:
        self._runner = runner
        self._components = components
        self._scratch = scratch
        self._version = version
        self._timeout_s = runner.case_timeout_s(version)
        self._wrote = False
        self._hangs = False
        self._known_to_hang: set[str] = set()
        self._requests = Requests()

    async def contract(self) -> Contract:
        answer = await self._scratch.run(self._version, None, timeout_s=self._timeout_s)
        if not answer.success:
            raise Broken(clip(self._explained(answer)))
        try:
            loaded = Contract.model_validate(answer.data)
        except ValidationError:
            raise Broken("It could not be described.") from None
        if problem := await asyncio.to_thread(unusable, loaded.interface):
            raise Broken(f"Its arguments have no usable schema: {problem}")
        description = self._version.description or loaded.description or self._version.name.replace("_", " ")
        return Contract(description=description[:MAX_DESCRIPTION_CHARS], interface=loaded.interface)

    async def run(self, case: Case) -> CaseResult:
        self._requests = Requests()
        if self._hangs:
            return _result(case, "skipped", detail="It was not run, since an earlier case timed out.")
        result, answer = await (self._replay(case) if case.origin == "recorded" else self._try(case))
        # One time-out fails the version, and fifty more would only keep its author waiting.
        self._hangs = (
            answer.timed_out and result.status in ("failed", "unfixed") and case.origin not in DISPUTABLE
        )
        self._requests = answer.requests
        return result.model_copy(update={"requests": answer.requests.lines()})

    def last_requests(self) -> Requests:
        return self._requests

    async def compare(self, panel: Panel, cases: Sequence[Case]) -> list[Comparison]:
        def call_alone(version: Version, case: Case) -> Awaitable[Answer]:
            return self._call(version, case, self._timeout_s)

        return await compare(self._scratch, self._version, panel, cases, call_alone)

    def informed(self, contract: Contract, own: Sequence[Case]) -> Contract:
        interface = typed(contract.interface, [case.body for case in own])
        return contract.model_copy(update={"interface": interface})

    def shortfall(self, own: Sequence[Case]) -> str | None:
        # One that declares changes and has the network may be making them somewhere else.
        writes = self._wrote or (self._version.mutates is True and not self._version.grants.sends_changes)
        if writes and not any("expect_files" in case.body for case in own):
            return (
                "A tool that writes needs a case with expect_files, which maps each path to its text. "
                "If it writes nothing, set mutates to false."
            )
        return None

    async def _try(self, case: Case) -> tuple[CaseResult, Answer]:
        body = case.body
        answer = await self._call(self._version, case, self._timeout_s)
        self._wrote |= answer.wrote
        problem = held_back(answer.requests) or await self._problem(body, answer)
        problem = problem or unexpected_requests(body, answer.requests)
        status: CaseStatus = "failed" if problem else "passed"
        if case.origin in DISPUTABLE and self._version.uses and answer.outcome == "blocked":
            status = "skipped"  # The case's writer did not know which tools it must answer for.
        return _result(case, status, *_columns(body, answer), problem or ""), answer

    async def _problem(self, body: Json, answer: Answer) -> str | None:
        if answer.outcome == "crashed":
            return f"It crashed. {self._explained(answer)}"
        if answer.outcome == "blocked":
            return self._explained(answer)
        if "expect_failure" in body:
            return f"Expected a refusal, got {answer.summary}." if answer.success else None
        if not answer.success:
            return f"Expected a result, but the call was {answer.outcome}: {self._explained(answer)}"
        if "expect" in body and (problem := unexpected(body, answer.data)):
            return problem
        if problem := file_difference(
            await self._components.files.read(body.get("expect_files", {})), answer.files
        ):
            return problem
        if "expect_schema" in body:
            return await self._scratch.schema_mismatch(
                answer.data, body["expect_schema"], timeout_s=self._timeout_s
            )
        return None

    def _explained(self, answer: Answer) -> str:
        message = clip(answer.message.removeprefix("RegistrationError: "), MAX_MESSAGE_CHARS)
        return "\n".join(filter(None, (message, advice(self._version, answer), answer.trace.rstrip())))

    async def _replay(self, case: Case) -> tuple[CaseResult, Answer]:
        body, timeout_s = case.body, self._runner.settings.call_timeout_s
        recorded = Requests.recorded(body)
        case = replace(case, answers=recorded.exchanges)
        answer = await self._call(self._version, case, timeout_s)
        if body["outcome"] == "crashed":
            return await self._judge_crash(case, answer), answer
        asked = answer.requests.asked
        if fingerprint(answer.value) == body["answer"] and not request_changes(recorded.asked, asked):
            return _result(case, "passed", answer.summary, answer.summary), answer
        try:
            answerer = await self._components.version(self._version.key, body["answerer"])
            before = await self._call(answerer, case, timeout_s)
        except Broken:
            before = None
        # The call may have depended on something that was not recorded, such as a file it never named.
        if before is None or before.outcome != body["outcome"] or before.requests.unanswered:
            return _result(case, "skipped", detail="The version that answered it cannot do so again."), answer
        changes = request_changes(recorded.asked, asked, before.requests.asked)
        status: CaseStatus = "changed" if changes or difference(before.value, answer.value) else "passed"
        # A request that the recording cannot answer is a change. What follows from it proves nothing.
        status = "failed" if answer.outcome == "crashed" and not answer.requests.unanswered else status
        columns = (before.summary, answer.summary)
        if before.success and answer.success and max(map(len, columns)) > MAX_SHOWN_CHARS:
            earlier, now = (each.message if each.data is None else each.data for each in (before, answer))
            columns = side_by_side(earlier, now)
        result = _result(case, status, *columns, answer.trace)
        return result.model_copy(update={"request_changes": changes}), answer

    async def _judge_crash(self, case: Case, answer: Answer) -> CaseResult:
        """A crash is fixed only if the version that crashed does so again here, and this one does not."""
        if answer.outcome == "blocked" or answer.requests.unanswered:
            return _result(case, "skipped", "a crash", answer.summary, "It needs what was not recorded.")
        if answer.outcome == "crashed":
            return _result(case, "unfixed", "a crash", answer.summary, f"Not fixed.\n{answer.trace}".strip())
        digest = case.body["answerer"]
        if digest not in self._known_to_hang:  # Waiting for one time-out is enough.
            try:
                crasher = await self._components.version(self._version.key, digest)
                before = await self._call(crasher, case, self._runner.settings.call_timeout_s)
            except Broken:
                before = None
            if before is None or before.outcome != "crashed":
                return _result(
                    case, "skipped", "a crash", answer.summary, "The crash could not be reproduced."
                )
            if before.timed_out:
                self._known_to_hang.add(digest)
        return _result(case, "fixed", "a crash", answer.summary, "Fixed.")

    async def _call(self, version: Version, case: Case, timeout_s: float) -> Answer:
        body = case.body
        return await self._scratch.run(
            version,
            body["arguments"],
            timeout_s=timeout_s,
            files=await self._components.files.read(body.get("files", {})),
            collect=tuple(body.get("expect_files", ())),
            answers=answers_of(case),
            tools=body.get("tools", ()),
            sends="reads" if case.reads_for else "nothing",
        )


def _result(
    case: Case, status: CaseStatus, expected: str = "", actual: str = "", detail: str = ""
) -> CaseResult:
    given = show(case.body["arguments"])
    if files := case.body.get("files"):
        given += f" with the files {show(files)}"
    return CaseResult(
        case_id=case.id,
        status=status,
        origin=case.origin,
        given=given,
        expected=expected,
        actual=actual,
        detail=clip(detail),
    )


def _columns(body: Json, answer: Answer) -> tuple[str, str]:
    """Return what was expected and what came. Long ones are shown where they differ."""
    tolerance = body.get("tolerance", DEFAULT_TOLERANCE)
    columns = (_expectation(body, answer), answer.summary)
    if answer.success and "expect_files" in body:
        files = {name: stored(data[:MAX_INLINE_BYTES]) for name, data in answer.files.items()}
        actual = {
            key: value for key, value in (("expect", answer.data), ("expect_files", files)) if key in body
        }
        return side_by_side({key: body[key] for key in EXPECTATIONS if key in body}, actual, tolerance)
    if answer.success and "expect" in body and max(map(len, columns)) > MAX_SHOWN_CHARS:
        return side_by_side(expected_value(body, answer.data), answer.data, tolerance)
    return columns


def _expectation(body: Json, answer: Answer) -> str:
    expectations = {key: body[key] for key in EXPECTATIONS if key in body}
    if expectations.keys() == {"expect"}:
        return show(expected_value(body, answer.data))
    if not expectations:
        return "a refusal" if "expect_failure" in body else "any answer"
    return show(expectations)


def unusable(schema: Json) -> str | None:
    """Say why a provider would refuse a schema. One bad tool would fail every request that lists it."""
    if len(canonical(schema)) > MAX_SCHEMA_CHARS:
        return f"it is longer than {MAX_SCHEMA_CHARS:,} characters."
    if problem := schema_problem(schema):
        return problem
    if schema.get("type") != "object" or "properties" not in schema or schema.keys() - _SCHEMA_KEYS:
        return "it is not a plain object."
    bad = next((name for name in schema["properties"] if not _ARGUMENT_NAME.fullmatch(name)), None)
    return (
        None if bad is None else f"name the argument {bad[:80]!r} with up to 64 ASCII letters, digits and _."
    )
