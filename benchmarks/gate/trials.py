"""Each program as a proposal, judged by the gate's own rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentevolver.component import Case
from agentevolver.gate import MIN_OWN_CASES, Comparison, Probe
from agentevolver.gate.opinions import judge
from agentevolver.gate.second_authors import MAX_SECOND_AUTHORS
from agentevolver.kinds.default.tool.cases import unexpected
from agentevolver.kinds.default.tool.opinions import comparison, given_in, probes

from .data import Task
from .running import Outputs


@dataclass(frozen=True, slots=True)
class Outcome:
    disputed: bool
    """Under the `manual` policy, which asks for second authors only if an examiner's case fails."""
    admitted: bool
    """By the `auto` policy, with `trust_examiner`."""


@dataclass(frozen=True, slots=True)
class Trial:
    task: Task
    program: str
    own: tuple[Case, ...]
    authors: tuple[str, ...]
    correct: bool
    fails_examiner: bool
    fails_example: bool
    outcome: Outcome
    without_examples: Outcome
    """As it would be if the gate did not look for examples in the request."""
    reference_objects: bool
    """Whether, on a disputed input, HumanEval's own solution gives the answer that it is disputed with."""


async def trials_of(task: Task, outputs: Outputs) -> list[Trial]:
    """Return a trial for each program that passes three of its author's cases."""
    offered = [Probe(given_in(case.body), case) for case in task.author_cases]
    trials = []
    for place, program in enumerate(task.programs):
        tried = zip(task.author_cases, await outputs.answers(program, offered), strict=True)
        passed = [case for case, got in tried if got and got.success and not unexpected(case.body, got.data)]
        if len(passed) >= MIN_OWN_CASES:
            authors = (*task.programs[place + 1 :], *task.programs[:place])[:MAX_SECOND_AUTHORS]
            trials.append(await _trial(task, program, tuple(passed[:MIN_OWN_CASES]), authors, outputs))
    return trials


async def _trial(
    task: Task, program: str, own: tuple[Case, ...], authors: tuple[str, ...], outputs: Outputs
) -> Trial:
    inputs = probes([*own, *sorted(task.examiner_cases, key=lambda case: case.id)])
    columns = [await outputs.answers(each, inputs) for each in (program, *authors, task.reference)]
    compared = [
        comparison(probe, task.request, ours, theirs)
        for probe, ours, *theirs in zip(inputs, *columns, strict=True)
    ]
    # The reference was sorted with the others, so that it can be compared with them. The rules never see it.
    reference = {id(each.probe): each.authors[-1] for each in compared}
    compared = [replace(each, authors=each.authors[:-1]) for each in compared]
    disputes = judge(compared).disputes
    return Trial(
        task,
        program,
        own,
        authors,
        correct=await outputs.is_correct(program),
        fails_examiner=any(map(_fails, compared)),
        fails_example=any(_fails(each) and each.is_example for each in compared),
        outcome=_outcome(compared),
        without_examples=_outcome([replace(each, is_example=False) for each in compared]),
        reference_objects=any(reference[id(each.comparison.probe)] == each.agreed for each in disputes),
    )


def _fails(compared: Comparison) -> bool:
    return compared.examiner is not None and compared.candidate != compared.examiner


def _outcome(compared: Sequence[Comparison]) -> Outcome:
    judgement = judge(compared)
    objected = bool(judgement.disputes) or not judgement.authors
    return Outcome(objected and any(map(_fails, compared)), not objected and judgement.doubt is None)
