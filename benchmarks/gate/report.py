"""The figures, as Markdown."""

import random
from collections.abc import Callable, Sequence
from statistics import mean, quantiles

from .proposing import Proposed
from .trials import Trial

Test = Callable[[Trial], bool]

CHARS_PER_TOKEN = 4
RESAMPLES = 2000
AIMS: tuple[tuple[str, bool, Test, str, int], ...] = (
    ("Faulty programs caught", False, lambda each: each.outcome.disputed, "at least", 85),
    ("Correct programs disputed", True, lambda each: each.outcome.disputed, "at most", 8),
    ("Faulty programs that `auto` admits", False, lambda each: each.outcome.admitted, "at most", 2),
    ("Correct programs that `auto` admits", True, lambda each: each.outcome.admitted, "at least", 60),
)


def aims(trials: Sequence[Trial]) -> str:
    halves = [[each for each in trials if each.task.number % 2 == parity] for parity in (0, 1)]
    lines = ["| | Even tasks | Odd tasks | All | 95% interval | Aim |", "| --- |" + " ---: |" * 4 + " --- |"]
    for label, correct, test, bound, aim in AIMS:
        even, odd, both = ([each for each in part if each.correct == correct] for part in (*halves, trials))
        shares = " | ".join(_share(part, test) for part in (even, odd, both))
        if not both:
            verdict = "not measured"
        elif _misses(both, test, bound, aim):
            verdict = "**missed**"
        else:
            verdict = "**missed** on the odd tasks" if _misses(odd, test, bound, aim) else "met"
        lines.append(f"| {label} | {shares} | {_interval(both, test)} | {bound} {aim}%: {verdict} |")
    return "\n".join(lines)


def variants(trials: Sequence[Trial]) -> str:
    lines = ["| | Faulty caught | Correct disputed | Faulty admitted | Correct admitted |"]
    lines.append("| --- |" + " ---: |" * 4)
    past_examples = [each for each in trials if not each.fails_example]
    for label, some, disputed, admitted in (
        ("Any failed case of the examiner's disputes", trials, _fails_examiner, _passes_examiner),
        ("Second opinions, with no use of the request's examples", trials, _disputed_blind, _admitted_blind),
        ("Second opinions, among programs that pass those examples", past_examples, AIMS[0][2], AIMS[2][2]),
    ):
        kinds = [[each for each in some if each.correct == correct] for correct in (False, True)]
        cells = [_share(kind, test) for test in (disputed, admitted) for kind in kinds]
        lines.append(f"| {label} | {' | '.join(cells)} |")
    wronged = [each for each in trials if each.correct and each.outcome.disputed]
    lines += [
        "",
        "Disputes of correct programs in which HumanEval's own solution gives the other answer: "
        f"{_share(wronged, lambda each: each.reference_objects)}.",
        f"Proposals that need second authors under `manual`: {_share(trials, _fails_examiner)}.",
    ]
    return "\n".join(lines)


def tokens(proposed: Sequence[Proposed]) -> str:
    lines = [f"| Tokens, at {CHARS_PER_TOKEN} characters each | In | Out |", "| --- | ---: | ---: |"]
    for label, by_examiner in (("The examiner", True), ("One second author", False)):
        if calls := [call for each in proposed for call in each.exchanges if call.by_examiner == by_examiner]:
            asked, replied = mean(call.asked for call in calls), mean(call.replied for call in calls)
            lines.append(f"| {label} | {asked / CHARS_PER_TOKEN:.0f} | {replied / CHARS_PER_TOKEN:.0f} |")
    return "\n".join(lines)


def _fails_examiner(trial: Trial) -> bool:
    return trial.fails_examiner


def _passes_examiner(trial: Trial) -> bool:
    return not trial.fails_examiner


def _disputed_blind(trial: Trial) -> bool:
    return trial.without_examples.disputed


def _admitted_blind(trial: Trial) -> bool:
    return trial.without_examples.admitted


def _misses(trials: Sequence[Trial], test: Test, bound: str, aim: int) -> bool:
    excess = 100 * sum(map(test, trials)) - aim * len(trials)
    return excess < 0 if bound == "at least" else excess > 0


def _share(trials: Sequence[Trial], test: Test) -> str:
    count = sum(map(test, trials))
    return f"{count / len(trials):.1%} ({count} of {len(trials):,})" if trials else "none"


def _interval(trials: Sequence[Trial], test: Test) -> str:
    """Resample whole tasks, since the programs of one share their mistakes."""
    tasks: dict[int, list[bool]] = {}
    for each in trials:
        tasks.setdefault(each.task.number, []).append(test(each))
    if not tasks:
        return "none"
    draw, counts = random.Random(0), [(sum(each), len(each)) for each in tasks.values()]
    resamples = (draw.choices(counts, k=len(counts)) for _ in range(RESAMPLES))
    shares = [sum(hits for hits, _ in drawn) / sum(size for _, size in drawn) for drawn in resamples]
    low, *_, high = quantiles(shares, n=40)
    return f"{low:.0%} to {high:.0%}"
