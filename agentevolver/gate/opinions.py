"""When second opinions dispute a version, and when they vouch for it.

These rules do no I/O, and the benchmark calls them as they are. docs/gate-accuracy.md has what they achieve.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from agentevolver.component import Case, Json, canonical

MIN_AGREEING_AUTHORS = 2
MIN_EXAMINER_PASSES = 3


@dataclass(frozen=True, slots=True)
class Opinion:
    """What one source makes of one input. Two that are equal agree."""

    outcome: Literal["answer", "refusal", "crash"]
    group: int = 0
    """Tells different answers to the same input apart."""
    shown: str = field(default="", compare=False)
    expectation: Json | None = field(default=None, compare=False)
    """What a case must hold besides the input to demand this. No case demands a crash."""
    contrast: str = field(default="", compare=False)
    """If `shown` is only the part of a long answer that differs, the same part of the candidate's."""


TOO_SLOW = Opinion("crash", shown="It gave no answer in time.")


@dataclass(frozen=True, slots=True)
class Probe:
    """An input on which implementations are compared."""

    given: Json
    """A case without what it expects."""
    source: Case
    varied: bool = False
    """Whether it is a variation of its source's input, and not that input itself."""


@dataclass(frozen=True, slots=True)
class Comparison:
    """Every source's opinion on one input. `None` is no opinion: it was not asked, or took too long."""

    probe: Probe
    candidate: Opinion | None
    examiner: Opinion | None
    authors: tuple[Opinion | None, ...]
    is_example: bool = False
    """Whether the request itself spells out the examiner's case."""
    cleared: Opinion | None = None
    """Of an earlier version that a person has ruled right against these second authors."""


@dataclass(frozen=True, slots=True)
class Objection:
    """An answer, other than the candidate's, on which independent sources agree."""

    comparison: Comparison
    agreed: Opinion


@dataclass(frozen=True, slots=True)
class Judgement:
    authors: tuple[int, ...]
    """The places of the second authors that can be used. Without any, nothing here counts."""
    agreeing: int
    """How many of them agree with the candidate throughout."""
    disputes: tuple[Objection, ...]
    """For each kind of difference, the one with the smallest input."""
    others: tuple[Objection, ...]
    """The remaining differences, with the examiner's cases first."""
    doubt: str | None
    """Why this is too little for `auto`, or `None` if it is enough."""


def judge(comparisons: Sequence[Comparison]) -> Judgement:
    # The examiner's inputs are meant to be answered, so taking too long on one is no better than a crash.
    comparisons = [
        replace(each, candidate=TOO_SLOW) if each.examiner and not each.candidate else each
        for each in comparisons
    ]
    examined = [each for each in comparisons if each.examiner]
    passes = sum(each.candidate == each.examiner for each in examined)
    # By how many of the examiner's cases each second author does better than the candidate.
    leads = {
        place: sum(each.authors[place] == each.examiner for each in examined) - passes
        for place in range(len(comparisons[0].authors) if comparisons else 0)
        if any(_is_sensible(each, each.authors[place]) for each in comparisons)
    }
    objections = sorted(filter(None, (_objection(each, leads) for each in comparisons)), key=_size)
    smallest: dict[object, Objection] = {}
    for each in objections:
        candidate = each.comparison.candidate
        smallest.setdefault((candidate and candidate.outcome, each.agreed.outcome), each)
    others = [each for each in objections if all(each is not dispute for dispute in smallest.values())]
    others.sort(key=lambda each: each.comparison.examiner != each.agreed)
    agreeing = sum(_agrees_throughout(comparisons, place) for place in leads)
    doubt = _doubt(examined, passes, agreeing)
    return Judgement(tuple(leads), agreeing, tuple(smallest.values()), tuple(others), doubt)


def _is_sensible(comparison: Comparison, opinion: Opinion | None) -> bool:
    """Whether an answer shows that its author wrote the right function at all."""
    agrees = opinion in (comparison.candidate, comparison.examiner)
    return opinion is not None and opinion.outcome == "answer" and agrees


def _objection(comparison: Comparison, leads: dict[int, int]) -> Objection | None:
    candidate, examiner = comparison.candidate, comparison.examiner
    if candidate is None or candidate in (examiner, comparison.cleared):
        return None
    if examiner and comparison.is_example:
        return Objection(comparison, examiner)
    # Second authors err as often as first ones. One that does worse on the examiner's cases is not heard,
    # and against two others that side with the candidate, only one that does better.
    needed = int(sum(comparison.authors[place] == candidate for place in leads) >= MIN_AGREEING_AUTHORS)
    heard = [examiner, *(comparison.authors[place] for place, lead in leads.items() if lead >= needed)]
    against = [each for each in heard if each and each.outcome != "crash" and _differ(each, candidate)]
    return next((Objection(comparison, each) for each in against if against.count(each) > 1), None)


def _agrees_throughout(comparisons: Sequence[Comparison], place: int) -> bool:
    # One that gave up early has agreed on too little.
    return all(each.authors[place] for each in comparisons if each.examiner) and not any(
        _differ(each.authors[place], each.candidate or TOO_SLOW) for each in comparisons
    )


def _doubt(examined: Sequence[Comparison], passes: int, agreeing: int) -> str | None:
    if any(
        each.candidate != each.examiner and (each.is_example or each.examiner in each.authors)
        for each in examined
    ):
        return "it fails a case of the examiner's that another source backs"
    if passes < MIN_EXAMINER_PASSES or 2 * passes < len(examined):
        return "it passes too few of the examiner's cases"
    if agreeing < MIN_AGREEING_AUTHORS:
        return "fewer than two second authors agree with it throughout"
    return None


def _differ(one: Opinion | None, other: Opinion | None) -> bool:
    """A refusal and a crash both say that there is no answer."""
    return bool(one and other and one != other and "answer" in (one.outcome, other.outcome))


def _size(objection: Objection) -> tuple[int, int, str]:
    """Shorter inputs first, and among them those with lower numbers."""
    given = canonical(objection.comparison.probe.given)
    return "files" in objection.comparison.probe.given, len(given), given
