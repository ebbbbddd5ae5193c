"""Measure how often the gate admits a faulty tool, and how often it refuses a correct one."""

import argparse
import asyncio
import random
import sys
from collections.abc import Sequence
from pathlib import Path

from .exercises import CannotMeasure, Exercise, read_exercises
from .report import report
from .running import Observed, Server, serving
from .splits import Trial, admissions, deal, judge
from .variants import variants

AT_ONCE = 4


async def measure(folder: Path, most_variants: int, splits: int, sample: int) -> None:
    exercises = read_exercises(folder)
    async with serving() as server:
        versions = await _observe(server, exercises, most_variants)
    cases = sum(len(exercise.cases) for exercise in exercises)
    print(
        f"{len(exercises)} exercises, {cases} cases, {len(versions) - len(exercises)} variants, "
        f"{splits} splits, sandbox level {server.sandbox}."
    )

    def judged(*, blind: bool) -> list[Trial]:
        dealt = {each.name: [deal(each, seed, blind=blind) for seed in range(splits)] for each in exercises}
        return [judge(each, split, server.tools) for each in versions for split in dealt[each.exercise.name]]

    trials = judged(blind=False)
    print(f"\n## The author is dealt three results first\n\n{report(trials)}")
    print(f"\n## Dealt blind\n\n{report(judged(blind=True))}", flush=True)
    sampled = _sample(trials, sample)
    disagreements = await _disagreements(sampled)
    print(f"\n{len(sampled) - len(disagreements)} of {len(sampled)} trials agree with a real proposal.")
    if disagreements:
        raise CannotMeasure("\n\n".join(["The gate disagrees, so the figures do not hold.", *disagreements]))


async def _observe(server: Server, exercises: Sequence[Exercise], most_variants: int) -> list[Observed]:
    room = asyncio.Semaphore(AT_ONCE)

    async def observe(exercise: Exercise) -> list[Observed]:
        every = variants(exercise.solution)
        chosen = random.Random(exercise.name).sample(every, min(most_variants, len(every)))
        async with room:
            print(f"{exercise.name}: {len(chosen)} of {len(every)} variants", file=sys.stderr)
            return await server.observe(exercise, [exercise.solution, *chosen])

    observed = await asyncio.gather(*map(observe, exercises))
    for solution, *_ in observed:
        if not solution.passes(*solution.exercise.cases):
            failures = (f"{each.given}: {each.detail}" for each in solution.results.values() if each.detail)
            why = next(failures, solution.contract.detail)
            raise CannotMeasure(f"The solution to {solution.exercise.name} fails. {why}")
    return [version for versions in observed for version in versions]


def _sample(trials: Sequence[Trial], size: int) -> list[Trial]:
    """Draw as many from each way that a trial can end, so that the rare ones are checked too."""
    endings: dict[object, list[Trial]] = {}
    for trial in trials:
        endings.setdefault((trial.truth == "faulty", *trial.admitted.values()), []).append(trial)
    draw = random.Random(0)
    return [trial for alike in endings.values() for trial in draw.sample(alike, min(size, len(alike)))]


async def _disagreements(trials: Sequence[Trial]) -> list[str]:
    """Make each trial for real. A split has a home of its own, since held-out cases only accumulate."""
    found = []
    for seed in sorted({trial.split.seed for trial in trials}):
        async with serving() as server:
            found += await asyncio.gather(
                *(_repeat(server, each) for each in trials if each.split.seed == seed)
            )
    return [each for each in found if each]


async def _repeat(server: Server, trial: Trial) -> str | None:
    name, source = trial.version.exercise.name, trial.version.source
    await server.hold_out(name, trial.split.held_out)
    proposed = await server.propose(name, source, trial.own)
    real = admissions(list(proposed.checks)) | {"Whole gate": proposed.verdict == "passed"}
    if real == trial.admitted:
        return None
    return f"On split {trial.split.seed} it gives {real}, not {trial.admitted}, for\n{source}"


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number of at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gate", description=__doc__)
    parser.add_argument("folder", type=Path, help="Exercism's canonical data")
    parser.add_argument("--variants", type=_positive, default=12, help="at most, for each exercise (12)")
    parser.add_argument("--splits", type=_positive, default=20, help="of each exercise's cases (20)")
    parser.add_argument("--sample", type=_positive, default=15, help="real proposals for each ending (15)")
    arguments = parser.parse_args()
    try:
        asyncio.run(measure(arguments.folder, arguments.variants, arguments.splits, arguments.sample))
    except CannotMeasure as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
