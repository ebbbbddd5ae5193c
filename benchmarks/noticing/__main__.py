"""Measure how well repeated work is noticed, and what noticing costs as the history grows."""

import argparse
import asyncio
import random
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

from ..speed.__main__ import describe_machine
from ..speed.report import Report, Target, number, place
from ..speed.rig import ROOT
from .history import new_history
from .tasks import FOR_TUNING, HALVES, Labelled, endless, read

PAGE = ROOT / "docs" / "learning.md"
TIMED_TASKS = 200


@dataclass(frozen=True, slots=True)
class Score:
    tasks: int
    planted: set[str]
    found: set[str]
    wrong: list[list[Labelled]]


async def score(tasks: Sequence[Labelled]) -> Score:
    """A suggestion is right if all its tasks are of one planted group, which no other has found."""
    async with new_history() as history:
        for task in random.Random(0).sample(tasks, len(tasks)):
            await history.add(task)
        suggested = await history.suggested()
    found: set[str] = set()
    wrong = []
    for first, *rest in suggested:
        if first.is_planted and first.label not in found and all(each.label == first.label for each in rest):
            found.add(first.label)
        else:
            wrong.append([first, *rest])
    return Score(len(tasks), {each.label for each in tasks if each.is_planted}, found, wrong)


async def accuracy(halves: Sequence[str]) -> Report:
    sets = {half.replace("_", " ").capitalize(): read(half) for half in halves}
    if halves == HALVES:
        sets["Both, in one history"] = [task for tasks in sets.values() for task in tasks]
        sets |= {"More tuning": read("more_tuning"), "Third tuning": read("third_tuning")}
    report = Report([["Half", "Tasks", "Suggestions that are right (aim: 90%)", "Groups found (aim: 80%)"]])
    for name, tasks in sets.items():
        got = await score(tasks)
        shares = (
            f"{len(got.found)} of {whole}" for whole in (len(got.found) + len(got.wrong), len(got.planted))
        )
        report.rows.append([name, str(got.tasks), *shares])
        if halves == FOR_TUNING:  # The other half's mistakes are not shown, so that nobody tunes on them.
            print("Missed:", sorted(got.planted - got.found))
            for suggestion in got.wrong:
                print("Wrong:", [each.request for each in suggestion])
    return report


async def scale(small: int, large: int) -> Report:
    """The two homes are timed in turn, so that a busy moment falls on both."""
    tasks, times_s = endless(), {small: [], large: []}
    async with new_history() as short, new_history() as long:
        homes = {small: short, large: long}
        for size, history in homes.items():
            for _ in range(size):
                await history.add(next(tasks))
        for _ in range(min(TIMED_TASKS, small)):
            task = next(tasks)
            for size, history in homes.items():
                times_s[size].append(await history.add(task))
    rows = ([f"{size:,}", number(mean(each) * 1e3)] for size, each in times_s.items())
    growth = Target("The larger over the smaller", [mean(times_s[large]) / mean(times_s[small])], at_most=2)
    return Report([["One user's earlier tasks", "Mean CPU time to notice another, ms"], *rows], [growth])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.noticing", description=__doc__)
    parser.add_argument(
        "part", choices=("tuning", "accuracy", "scale"), help="tune a rule on the first alone"
    )
    parser.add_argument("--write", action="store_true", help="also put the table in docs/learning.md")
    given = parser.parse_args()
    if given.part == "scale":
        conditions = describe_machine()
        text = f"{asyncio.run(scale(1_000, 10_000)).markdown()}\n\n*{conditions}*"
    else:
        text = asyncio.run(accuracy(HALVES if given.part == "accuracy" else FOR_TUNING)).markdown()
    print(text)
    if given.write and given.part != "tuning":
        PAGE.write_text(place(PAGE.read_text("utf-8"), given.part, text), "utf-8")


if __name__ == "__main__":
    main()
