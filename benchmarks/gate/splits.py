"""Dealing an exercise's cases three ways, and judging a version by the gate's own rules."""

import random
from dataclasses import dataclass
from typing import Literal

from agentevolver.component.types import Case, Check
from agentevolver.gate.checks import MIN_OWN_CASES, tally, too_few, verdict_of
from agentevolver.gate.types import Family

from .exercises import Exercise
from .running import Observed

Truth = Literal["faulty", "solution", "alike", "missed"]
"""The third part passes both `alike`, which fails no case at all, and `missed`, which fails another part."""

GATES = {
    "It loads": ("contract",),
    "Own cases": ("contract", "own_cases"),
    "Whole gate": ("contract", "own_cases", "held_out_cases"),
}


@dataclass(frozen=True, slots=True)
class Split:
    seed: int
    authors: list[Case]
    held_out: list[Case]
    deciding: list[Case]


@dataclass(frozen=True, slots=True)
class Trial:
    """One version on one split."""

    version: Observed
    split: Split
    own: list[Case]
    truth: Truth
    admitted: dict[str, bool]
    """By the name of each of `GATES`."""


def deal(exercise: Exercise, seed: int, *, blind: bool = False) -> Split:
    """Deal even parts. Unless `blind`, the author's starts with the three results that the gate demands."""
    cases = random.Random(f"{exercise.name} {seed}").sample(exercise.cases, len(exercise.cases))
    first = [] if blind else [case for case in cases if "expect" in case.body][:MIN_OWN_CASES]
    parts: tuple[list[Case], ...] = (list(first), [], [])
    for case in cases:
        if case not in first:
            min(parts, key=len).append(case)
    return Split(seed, *parts)


def judge(version: Observed, split: Split, tools: Family) -> Trial:
    own = [case for case in split.authors if version.passes(case)]
    checks = [version.contract]
    if version.results:
        lack = too_few(tools, own)
        checks += [
            tally("own_cases", [version.results[case.id] for case in own], [lack] if lack else []),
            tally("held_out_cases", [version.results[case.id] for case in split.held_out]),
        ]
    return Trial(version, split, own, _truth(version, split), admissions(checks))


def admissions(checks: list[Check]) -> dict[str, bool]:
    return {
        gate: verdict_of(check for check in checks if check.name in names) == "passed"
        for gate, names in GATES.items()
    }


def _truth(version: Observed, split: Split) -> Truth:
    if not version.passes(*split.deciding):
        return "faulty"
    if version.source == version.exercise.solution:
        return "solution"
    return "alike" if version.passes(*version.exercise.cases) else "missed"
