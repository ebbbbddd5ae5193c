"""Measure how many of a model's faulty programs the gate catches, and how many correct ones it disputes."""

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path

from .data import CannotMeasure, read_tasks
from .proposing import propose_all, sample
from .report import figures, tokens
from .running import Outputs, serving
from .trials import trials_of


async def measure(folder: Path, wheel: Path, cache: Path, size: int, *, only_even: bool = False) -> None:
    tasks = [task for task in read_tasks(folder, wheel) if not (only_even and task.number % 2)]
    trials = []
    async with serving() as server, server.runner.scratch(offline=True) as scratch:
        for task in tasks:
            print(f"HumanEval/{task.number}", file=sys.stderr)
            outputs = Outputs(task, scratch, cache)
            trials += await trials_of(task, outputs)
            outputs.save()
    programs, used = sum(len(task.programs) for task in tasks), len({each.task.number for each in trials})
    print(f"{len(trials):,} of {programs:,} programs pass three own cases, in {used} of {len(tasks)} tasks.")
    print(f"\n{figures(trials)}", flush=True)
    proposed = await propose_all(sample(trials, size))
    differing = [each for each in proposed if each.outcome != each.trial.outcome]
    print(f"\n{tokens(proposed)}\n")
    print(f"{len(proposed) - len(differing)} of {len(proposed)} trials agree with a real proposal.")
    if differing:
        cases = (
            f"HumanEval/{each.trial.task.number} gives {each.outcome}, not {each.trial.outcome}, for\n"
            f"{each.trial.program}"
            for each in differing
        )
        raise CannotMeasure("\n\n".join(["The gate disagrees, so the figures do not hold.", *cases]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gate", description=__doc__)
    parser.add_argument("folder", type=Path, help="a copy of github.com/RinCloud/TrickCatcher")
    parser.add_argument("wheel", type=Path, help="the wheel of the package human-eval")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the programs' answers between runs")
    parser.add_argument("--sample", type=int, default=10, help="real proposals for each ending (10)")
    parser.add_argument("--even", action="store_true", help="only the even-numbered tasks, for tuning a rule")
    given = parser.parse_args()
    if given.sample < 0:
        parser.error("--sample cannot be negative")
    try:
        with tempfile.TemporaryDirectory(prefix="gate-answers-") as passing:
            cache = given.cache or Path(passing)
            asyncio.run(measure(given.folder, given.wheel, cache, given.sample, only_even=given.even))
    except CannotMeasure as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
