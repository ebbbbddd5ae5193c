"""Comparing a tool with other implementations of it: on which inputs, and which answers count as the same."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest

from agentevolver.component import (
    MAX_INLINE_BYTES,
    MAX_SHOWN_CHARS,
    Case,
    Grants,
    Json,
    Version,
    canonical,
    show,
    stored,
)
from agentevolver.gate import Comparison, Opinion, Panel, Probe

from ...answers import Answer
from ...comparing import DEFAULT_TOLERANCE, difference, side_by_side
from ...runner import ScratchWorkers
from ...sandboxed.samples import ENTRY
from ...source import unfenced
from .cases import expected_value
from .examples import is_example
from .variations import variations

MAX_VARIATIONS = 200
MAX_BATCHED_CHARS = 10_000
CASE_CPU_S = 0.5
VARIATION_CPU_S = 0.1
PACKAGES_FACTOR = 10
"""A function may import its packages when it is first called."""

REFUSAL: Json = {"expect_failure": True}
CallAlone = Callable[[Version, Case], Awaitable[Answer]]


async def compare(
    scratch: ScratchWorkers, version: Version, panel: Panel, cases: Sequence[Case], call_alone: CallAlone
) -> list[Comparison]:
    """Run a version and its panel on the inputs of the cases, and on variations of them."""
    open_cases = [case for case in cases if case.origin != "operator"]
    inputs = await asyncio.to_thread(
        probes, open_cases, [case for case in cases if case.origin == "operator"]
    )
    # Each keeps the version's digest, and so its packages. It gets no other grant, and none of its files.
    grants = Grants(packages=version.grants.packages)
    authors = [
        version.model_copy(update={"files": {ENTRY: unfenced(source)}, "grants": grants})
        for source in panel.sources
    ]
    ours, *theirs = [await answers(scratch, each, inputs, call_alone) for each in (version, *authors)]
    cleared = (
        await answers(scratch, panel.cleared, inputs, call_alone) if panel.cleared else [None] * len(inputs)
    )
    rows = zip(inputs, ours, cleared, *theirs, strict=True)
    return await asyncio.to_thread(
        lambda: [comparison(probe, panel.request, own, others, ruled) for probe, own, ruled, *others in rows]
    )


def given_in(body: Json) -> Json:
    """Return the input of a case or of a recorded call."""
    return {"arguments": body["arguments"]} | ({"files": body["files"]} if body.get("files") else {})


def probes(cases: Sequence[Case], settled: Sequence[Case] = ()) -> list[Probe]:
    """Return the inputs of the cases, and variations of them, except those whose answer is `settled`."""
    closed = {canonical(given_in(case.body)) for case in settled}
    seen, found = set(closed), []
    # Its answers are opinions too, so each of the examiner's cases stays, whoever else has the input.
    for case in sorted(cases, key=lambda case: case.origin != "examiner"):
        given = given_in(case.body)
        text = canonical(given)
        is_open = text not in (closed if case.origin == "examiner" else seen)
        if is_open and "expect_schema" not in case.body:
            found.append(Probe(given, case))
        seen.add(text)

    def unseen(seed: Probe) -> Iterator[Probe]:
        for arguments in variations(seed.given["arguments"]):
            if (text := canonical(given := {"arguments": arguments})) not in seen:
                seen.add(text)
                yield Probe(given, seed.source, varied=True)

    seeds = [each for each in found if _is_plain(each) and "expect_failure" not in each.source.body]
    in_turn = filter(None, chain.from_iterable(zip_longest(*map(unseen, seeds))))
    return [*found, *islice(in_turn, MAX_VARIATIONS)]


async def answers(
    scratch: ScratchWorkers, version: Version, inputs: Sequence[Probe], call_alone: CallAlone
) -> list[Answer | None]:
    """Run one implementation on each input."""
    found: dict[int, Answer | None] = {}
    factor = PACKAGES_FACTOR if version.grants.packages else 1
    # Smallest first, since a batch gives up after a few slow calls.
    plain = sorted((len(canonical(each.given)), at) for at, each in enumerate(inputs) if _is_plain(each))
    for varied, cpu_s in ((False, CASE_CPU_S), (True, VARIATION_CPU_S)):
        if places := [at for _, at in plain if inputs[at].varied == varied]:
            arguments = [inputs[at].given["arguments"] for at in places]
            batch = await scratch.run_many(version, arguments, cpu_s=cpu_s * factor)
            found |= zip(places, batch, strict=True)
    for at, probe in enumerate(inputs):
        if at not in found:
            answer = await call_alone(version, probe.source)
            if answer.timed_out:
                break
            found[at] = answer
    return [found.get(at) for at in range(len(inputs))]


def comparison(
    probe: Probe,
    request: str,
    candidate: Answer | None,
    authors: Sequence[Answer | None],
    cleared: Answer | None = None,
) -> Comparison:
    """Sort the answers to one input into those that agree."""
    body = probe.source.body
    groups: list[Json] = []

    def opinion(expectation: Json, shown: str) -> Opinion:
        if expectation == REFUSAL:
            return Opinion("refusal", shown=shown, expectation=REFUSAL)
        group = next((at for at, other in enumerate(groups) if _meets(other, expectation)), len(groups))
        groups.extend([expectation] if group == len(groups) else [])
        return Opinion("answer", group, shown, expectation)

    def of(answer: Answer | None) -> Opinion | None:
        if answer is None or answer.outcome == "blocked":
            return None
        if any(len(data) > MAX_INLINE_BYTES for data in answer.files.values()):
            return None
        if answer.outcome == "crashed":
            return Opinion("crash", shown=answer.summary)
        expectation = _expectation(body, answer) if answer.success else REFUSAL
        return opinion(expectation, show(expectation) if "expect_files" in expectation else answer.summary)

    examiner = None
    if probe.source.origin == "examiner" and not probe.varied:
        expected = {key: value for key, value in body.items() if key not in ("arguments", "files")}
        shown = show(body["expect"]) if "expect" in body else show(expected)
        examiner = opinion(expected, "a refusal" if expected == REFUSAL else shown)
    stated = examiner is not None and is_example(request, body)
    ours = of(candidate)
    theirs = tuple(_beside(of(each), ours) for each in authors)
    return Comparison(probe, ours, _beside(examiner, ours), theirs, stated, of(cleared))


def _beside(other: Opinion | None, ours: Opinion | None) -> Opinion | None:
    """Where two answers are too long to show, keep the parts that differ."""
    if not (other and ours) or other == ours or min(len(other.shown), len(ours.shown)) <= MAX_SHOWN_CHARS:
        return other
    shown, contrast = side_by_side(other.expectation, ours.expectation)
    return replace(other, shown=shown, contrast=contrast)


def _is_plain(probe: Probe) -> bool:
    """Whether it can share a process and a workspace with other inputs."""
    has_files = probe.source.body.get("files") or "expect_files" in probe.source.body
    return not has_files and len(canonical(probe.given)) <= MAX_BATCHED_CHARS


def _expectation(body: Json, answer: Answer) -> Json:
    """Return what would demand this answer, of as much as the case that gave the input cares about."""
    expectation: Json = {}
    if "expect_files" in body:
        expectation["expect_files"] = {name: stored(data) for name, data in answer.files.items()}
    if "expect" in body or not expectation:
        expectation["expect"] = answer.data
        # Two right ways to work out a large number round it differently.
        tolerance = max(body.get("tolerance", 0), DEFAULT_TOLERANCE * _largest_float(answer.data))
        expectation |= {"tolerance": tolerance} if tolerance > DEFAULT_TOLERANCE else {}
    return expectation


def _meets(expected: Json, actual: Json) -> bool:
    if expected.get("expect_files") != actual.get("expect_files"):
        return False
    if "expect" not in expected:
        return True
    tolerance = max(each.get("tolerance", DEFAULT_TOLERANCE) for each in (expected, actual))
    return not difference(expected_value(expected, actual["expect"]), actual["expect"], tolerance)


def _largest_float(value: object) -> float:
    match value:
        case float():
            return abs(value)
        case list() | dict():
            return max(map(_largest_float, value.values() if isinstance(value, dict) else value), default=0)
    return 0
