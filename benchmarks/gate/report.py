"""The figures, as Markdown."""

from collections import Counter
from collections.abc import Sequence

from .splits import GATES, Trial, Truth

AIM = 0.1
_ROWS: dict[Truth, str] = {
    "faulty": "Faulty variants admitted",
    "solution": "Correct solutions refused",
    "alike": "Variants that pass every case, refused",
    "missed": "Variants that fail only outside the third part, refused",
}


def report(trials: Sequence[Trial]) -> str:
    lines = [f"| | Trials | {' | '.join(GATES)} |", f"| --- |{' ---: |' * (len(GATES) + 1)}"]
    for truth, title in _ROWS.items():
        among = [trial for trial in trials if trial.truth == truth]
        counts = [sum(trial.admitted[gate] == (truth == "faulty") for trial in among) for gate in GATES]
        cells = [f"{count:,} ({count / len(among):.1%})" if count else "0" for count in counts]
        lines.append(f"| {title} | {len(among):,} | {' | '.join(cells)} |")
    return "\n".join([*lines, "", *_against_the_aim(trials)])


def _against_the_aim(trials: Sequence[Trial]) -> list[str]:
    by_own = [trial for trial in trials if trial.truth == "faulty" and trial.admitted["Own cases"]]
    by_whole = [trial for trial in by_own if trial.admitted["Whole gate"]]
    if not by_own:
        return ["Own cases admitted no faulty variant, so there is no ratio."]
    ratio = len(by_whole) / len(by_own)
    own, whole = (Counter(trial.split.seed for trial in each) for each in (by_own, by_whole))
    ratios = [whole[seed] / own[seed] for seed in own]
    dropped = sum(len(trial.own) < len(trial.split.authors) for trial in by_whole)
    lines = [
        f"The whole gate admits {ratio:.2f} times as many faulty variants as own cases do "
        f"({min(ratios):.2f} to {max(ratios):.2f} by split). The aim is at most {AIM}: "
        f"{'met' if ratio <= AIM else 'missed'}.",
        f"In {dropped:,} of its {len(by_whole):,} mistakes the author had dropped a case that failed.",
        "",
        "| Cases that the variant fails | Admitted by own cases | By the whole gate |",
        "| --- | ---: | ---: |",
    ]
    own_by_reach, whole_by_reach = (Counter(map(_reach, each)) for each in (by_own, by_whole))
    return lines + [
        f"| {each} | {own_by_reach[each]:,} | {whole_by_reach[each]:,} |" for each in sorted(own_by_reach)
    ]


def _reach(trial: Trial) -> str:
    failures = sum(result.status == "failed" for result in trial.version.results.values())
    return str(failures) if failures < 4 else "4 or more"
