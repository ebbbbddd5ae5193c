"""The check `second_opinions`: running a version beside second authors, and reporting where they differ."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentevolver.component import (
    Case,
    CaseResult,
    CaseStatus,
    Check,
    Components,
    Contract,
    EvolutionSettings,
    Grants,
    Json,
    SourceAnswer,
    Submission,
    clip,
    counted,
    fingerprint,
    load_version,
    show,
)
from agentevolver.config import Config
from agentevolver.sandbox import Sandbox

from .briefs import brief_for
from .checks import skipped
from .differences import Difference, cleared_digest
from .opinions import Comparison, Objection, Opinion, judge
from .policy import NO_SECOND_AUTHOR, needs_second_authors
from .second_authors import SecondAuthors, brief_id
from .types import Bench, Candidate, Family, Panel

MAX_SAMPLE_INPUTS = 5
MAX_SAMPLE_CHARS = 1000
MAX_OTHERS_LISTED = 5
_ORIGINS = {"author": "its author's input", "examiner": "the examiner's input", "recorded": "a recorded call"}


@dataclass(frozen=True, slots=True)
class Opinions:
    """What came of the check."""

    check: Check
    held_out: Sequence[CaseResult]
    """The held-out results, in which the examiner's word no longer disputes if second authors ran."""
    differences: Sequence[Difference] = ()
    doubt: str | None = NO_SECOND_AUTHOR


class SecondOpinions:
    def __init__(
        self, components: Components, config: Config, authors: SecondAuthors, sandbox: Sandbox
    ) -> None:
        self._components = components
        self._config = config
        self._authors = authors
        self._sandbox = sandbox

    async def panel(
        self,
        family: Family,
        candidate: Candidate,
        contract: Contract,
        submission: Submission,
        own: Sequence[Case],
        held_out: Sequence[CaseResult],
    ) -> Panel | str:
        """Return the second authors, having them written if they are needed, or say why there are none."""
        version, read = candidate.version, self._components.store.read
        if family.second_author_guide is None:
            return "Only tools have second authors."
        if self._authors.model(candidate.ctx) is None:
            return "Second authors are turned off."
        if self._sandbox.level == "process":
            return "No second author may run in a sandbox that confines nothing."
        if version.uses or version.grants != Grants(packages=version.grants.packages):
            return "A second author could not have the hosts, secrets or tools that it uses."
        brief = await brief_for(self._components, version, contract, submission, own)
        brief |= {"sample_inputs": _samples(family, own), "packages": version.grants.packages}
        settings, error = self._config.section(EvolutionSettings), None
        if any(map(_is_examiners_dispute, held_out)) or await read(
            lambda tx: needs_second_authors(tx, version, candidate.live, held_out, settings)
        ):
            error = await self._authors.write(family, version, brief, candidate.ctx)
        if not (sources := await self._authors.written(version, brief)):
            return f"No second author could be reached: {clip(error, 300)}" if error else "None was needed."
        digest = await read(lambda tx: cleared_digest(tx, version.key, brief_id(brief)))
        cleared = await read(lambda tx: load_version(tx, version.key, digest)) if digest else None
        return Panel(brief_id(brief), brief["request"], tuple(sources.values()), cleared)

    async def check(
        self, bench: Bench, digest: str, panel: Panel, cases: Sequence[Case], held_out: Sequence[CaseResult]
    ) -> Opinions:
        """Compare a version with the panel, on the inputs of its own, held-out and recorded cases."""
        opinions = await _compared(bench, digest, panel, cases, held_out)

        def masked(difference: Difference) -> Difference:
            shown = self._config.redactor.redact_data(difference.result.model_dump())
            return difference.model_copy(update={"result": CaseResult.model_validate(shown)})

        return replace(opinions, differences=[masked(each) for each in opinions.differences])


async def _compared(
    bench: Bench, digest: str, panel: Panel, cases: Sequence[Case], held_out: Sequence[CaseResult]
) -> Opinions:
    results = {each.case_id: each for each in held_out}
    comparisons = [
        _as_run(each, results[each.probe.source.id]) if each.examiner else each
        for each in await bench.compare(panel, cases)
    ]
    judgement = await asyncio.to_thread(judge, comparisons)
    if not judgement.authors:
        return Opinions(skipped("second_opinions", "No second author wrote code that works."), held_out)

    def difference(objection: Objection, status: CaseStatus) -> Difference:
        return _difference(objection, status, judgement.authors, digest, panel.brief)

    listed = [
        *(difference(each, "disputed") for each in judgement.disputes),
        *(difference(each, "noted") for each in judgement.others[:MAX_OTHERS_LISTED]),
    ]
    differences = list({each.result.case_id: each for each in reversed(listed)}.values())[::-1]
    backed = {id(each.comparison.probe) for each in (*judgement.disputes, *judgement.others)}
    weighed = {
        each.probe.source.id: (_why_noted(each, id(each.probe) in backed), _answers(each, judgement.authors))
        for each in comparisons
        if each.examiner
    }
    held_out = [
        _noted(each, *weighed.get(each.case_id, ("Nobody backs the examiner.", ())))
        if _is_examiners_dispute(each)
        else each
        for each in held_out
    ]
    disputes, count = len(judgement.disputes), len(judgement.disputes) + len(judgement.others)
    agreeing = f"{judgement.agreeing} of {counted(len(judgement.authors), 'second author')}"
    check = Check(
        name="second_opinions",
        status="disputed" if disputes else "passed",
        detail=f"Independent sources agree against it on {counted(count, 'input')}, for a person to settle."
        if disputes
        else f"Nothing is disputed, and {agreeing} agreed with it on every input.",
        total=len(comparisons),
        failures=disputes,
    )
    return Opinions(check, held_out, differences, judgement.doubt)


def _is_examiners_dispute(result: CaseResult) -> bool:
    return result.status == "disputed" and result.origin == "examiner"


def _samples(family: Family, own: Sequence[Case]) -> list[str]:
    given = (case.body["arguments"] for case in own if family.input_of(case) is not None)
    return list(dict.fromkeys(show(each, MAX_SAMPLE_CHARS) for each in given))[:MAX_SAMPLE_INPUTS]


def _as_run(comparison: Comparison, result: CaseResult) -> Comparison:
    """Prefer the result of the examiner's case to that of the batch: it had its own process and more time."""
    if result.status == "passed":
        return replace(comparison, candidate=comparison.examiner)
    if result.status == "disputed" and comparison.candidate in (None, comparison.examiner):
        return replace(comparison, candidate=Opinion("crash", shown=result.actual))
    return comparison


def _why_noted(comparison: Comparison, is_backed: bool) -> str:
    if is_backed:
        return "Another source backs the examiner: see the second opinions."
    if comparison.candidate == comparison.cleared:
        return "It answers as the version does that an operator ruled right."
    if comparison.examiner in comparison.authors:
        return "The second author that backs the examiner does no better on its cases overall."
    return "Nobody backs the examiner."


def _noted(result: CaseResult, why: str, answers: tuple[SourceAnswer, ...]) -> CaseResult:
    return result.model_copy(update={"status": "noted", "detail": why, "answers": answers})


def _answers(comparison: Comparison, authors: Sequence[int]) -> tuple[SourceAnswer, ...]:
    opinions = {
        "The request": comparison.examiner if comparison.is_example else None,
        "The examiner": comparison.examiner,
        **{f"Second author {place + 1}": comparison.authors[place] for place in authors},
    }
    return tuple(
        SourceAnswer(source=source, answer=each.shown, agrees=each == comparison.candidate)
        for source, each in opinions.items()
        if each
    )


def _difference(
    objection: Objection, status: CaseStatus, authors: Sequence[int], digest: str, brief: str
) -> Difference:
    comparison, agreed = objection.comparison, objection.agreed
    probe, candidate = comparison.probe, comparison.candidate
    assert candidate and agreed.expectation
    theirs: Json = probe.source.body if agreed == comparison.examiner else probe.given | agreed.expectation
    files = probe.given.get("files")
    origin = _ORIGINS[probe.source.origin]
    result = CaseResult(
        case_id=fingerprint(theirs),
        status=status,
        origin=probe.source.origin,
        given=show(probe.given["arguments"]) + (f" with the files {show(files)}" if files else ""),
        expected=agreed.shown,
        actual=agreed.contrast or candidate.shown,
        detail=f"This is {'a variation of ' * probe.varied}{origin}."
        + " The ruling on the smallest input covers it." * (status == "noted"),
        answers=_answers(comparison, authors) if status == "disputed" else (),
    )
    return Difference(
        digest=digest,
        brief=brief,
        result=result,
        theirs=theirs,
        ours=candidate.expectation and probe.given | candidate.expectation,
        recorded_call=probe.source.id if probe.source.origin == "recorded" else None,
    )
