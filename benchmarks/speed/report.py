"""Figures with their spread, targets with their verdicts, and the Markdown of both. No I/O."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median


def number(value: float) -> str:
    """Write three significant digits, and never an exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}" if abs(value) >= 0.001 else "0"


def figure(samples: Sequence[float], scale: float = 1) -> str:
    """Write the median of some rounds, then the lowest and the highest."""
    middle, low, high = (number(pick(samples) * scale) for pick in (median, min, max))
    return middle if low == high else f"{middle} ({low}–{high})"


def ratios(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    """Divide round by round, since two trials of one round ran under the same load."""
    return [mine / other for mine, other in zip(ours, theirs, strict=True)]


@dataclass(frozen=True)
class Target:
    what: str
    samples: Sequence[float]
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self) -> bool:
        middle = median(self.samples)
        return middle <= self.at_most if self.at_most is not None else middle >= self.at_least

    @property
    def row(self) -> list[str]:
        bound = f"≤ {number(self.at_most)}" if self.at_most is not None else f"≥ {number(self.at_least)}"
        return [self.what, bound, figure(self.samples), "met" if self.met else "**missed**"]


@dataclass
class Report:
    """What one part found: a table of figures, whose first row is its heading, and the targets."""

    rows: list[list[str]]
    targets: list[Target] = field(default_factory=list)
    notes: str = ""

    def markdown(self) -> str:
        verdicts = [["Target", "Bound", "Measured", ""], *(target.row for target in self.targets)]
        tables = [_table(rows) for rows in (self.rows, verdicts) if len(rows) > 1]
        return "\n\n".join(filter(None, (*tables, self.notes)))


def place(page: str, part: str, text: str) -> str:
    """Return the page with `text` between this part's two marks, in place of what was there."""
    opening, closing = f"<!-- bench {part} -->", "<!-- end -->"
    pattern = re.compile(f"{opening}.*?{closing}", re.S)
    if not pattern.search(page):
        raise ValueError(f"The page has no {opening} followed by {closing}.")
    return pattern.sub(lambda _: f"{opening}\n\n{text}\n\n{closing}", page)


def missed_targets(*pages: str) -> str:
    """Count and list the misses in the pages' own tables, so that a run of one part keeps the others'."""
    verdicts = [
        (part, row, verdict)
        for part, text in re.findall(r"<!-- bench (\S+) -->(.*?)<!-- end -->", "".join(pages), re.S)
        for row, verdict in re.findall(r"^\| (.*) \| (met|\*\*missed\*\*) \|$", text, re.M)
    ]
    missed = [[f"`{part}`", row] for part, row, verdict in verdicts if verdict != "met"]
    count = f"{len(verdicts) - len(missed)} of {len(verdicts)} targets are met."
    table = _table([["Part", "Target", "Bound", "Measured"], *missed])
    return f"{count} These are **missed**:\n\n{table}" if missed else count


def _table(rows: Sequence[Iterable[str]]) -> str:
    heading, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, ["---" for _ in heading], *body))
