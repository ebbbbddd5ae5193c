"""Measure how many of a model's faulty programs the gate catches, and how many correct ones it disputes."""

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.__main__ import describe_machine
from benchmarks.speed.report import place

from .data import CannotMeasure, read_tasks
from .proposing import propose_all, sample
from .report import aims, tokens, variants
from .running import Outputs, serving
from .trials import trials_of

PAGES = {
    "gate-aims": Path(__file__).parents[2] / "docs" / "gate-accuracy.md",
    "gate-details": Path(__file__).with_name("README.md"),
}


async def measure(
    folder: Path, wheel: Path, cache: Path, size: int, *, only_even: bool = False
) -> dict[str, str]:
    """Print the figures, and return them by their place in `PAGES`."""
    tasks = [task for task in read_tasks(folder, wheel) if not (only_even and task.number % 2)]
    trials = []
    async with serving() as server, server.runner.scratch(offline=True) as scratch:
        for task in tasks:
            print(f"HumanEval/{task.number}", file=sys.stderr)
            outputs = Outputs(task, scratch, cache)
            trials += await trials_of(task, outputs)
            outputs.save()
    programs, used = sum(len(task.programs) for task in tasks), len({each.task.number for each in trials})
    print(main_table := aims(trials), end="\n\n", flush=True)
    proposed = await propose_all(sample(trials, size))
    differing = [each for each in proposed if each.outcome != each.trial.outcome]
    details = (
        f"{len(trials):,} of {programs:,} programs pass three own cases, in {used} of {len(tasks)} tasks.\n\n"
        f"{variants(trials)}\n\n{tokens(proposed)}\n\n"
        f"{len(proposed) - len(differing)} of {len(proposed)} trials agree with a real proposal."
    )
    print(details)
    if differing:
        cases = (
            f"HumanEval/{each.trial.task.number} gives {each.outcome}, not {each.trial.outcome}, for\n"
            f"{each.trial.program}"
            for each in differing
        )
        raise CannotMeasure("\n\n".join(["The gate disagrees, so the figures do not hold.", *cases]))
    return {"gate-aims": main_table, "gate-details": details}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gate", description=__doc__)
    parser.add_argument("folder", type=Path, help="a copy of github.com/RinCloud/TrickCatcher")
    parser.add_argument("wheel", type=Path, help="the wheel of the package human-eval")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the programs' answers between runs")
    parser.add_argument("--sample", type=int, default=10, help="real proposals for each ending (10)")
    use = parser.add_mutually_exclusive_group()
    use.add_argument("--write", action="store_true", help="also put the tables in their pages")
    use.add_argument("--even", action="store_true", help="only the even-numbered tasks, for tuning a rule")
    given = parser.parse_args()
    if given.sample < 0:
        parser.error("--sample cannot be negative")
    conditions = describe_machine()
    try:
        with tempfile.TemporaryDirectory(prefix="gate-answers-") as passing:
            cache = given.cache or Path(passing)
            found = asyncio.run(measure(given.folder, given.wheel, cache, given.sample, only_even=given.even))
    except CannotMeasure as error:
        sys.exit(str(error))
    if given.write:
        for part, page in PAGES.items():
            page.write_text(place(page.read_text("utf-8"), part, f"{found[part]}\n\n*{conditions}*"), "utf-8")


if __name__ == "__main__":
    main()
