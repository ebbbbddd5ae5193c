"""A page of memory is Markdown that a person may edit. A fact is a line of it. No I/O."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time

from .types import Fact

_UNTIL = re.compile(r"\(until (\d{4}-\d\d-\d\d)\)\s*$")


def today() -> date:
    return datetime.now(UTC).date()


def current(page: str, day: date) -> str:
    """Return the page without the lines whose `(until …)` has passed."""
    return "\n".join(line for line in page.split("\n") if not _expired(line, day)).strip("\n")


def end_of(pages: Iterable[str]) -> datetime | None:
    """Return when the last line of these pages expires, or None if one never does."""
    ends = [_UNTIL.search(line) for page in pages for line in page.split("\n") if line.strip()]
    try:
        last_day = max(date.fromisoformat(end[1] if end else "never") for end in ends)
    except ValueError:
        return None
    return datetime.combine(last_day, time.max, UTC)


def with_facts(page: str, facts: Iterable[Fact], day: date) -> str:
    """Return the page with each fact in place of the line that it replaces or repeats, else at the end."""
    kept = current(page, day)
    lines = kept.split("\n") if kept else []
    for fact in facts:
        place = line_of(fact.replaces, lines)
        if place is not None:
            gone = _normalized(lines[place])
            lines = [each for each in lines if _normalized(each) != gone]
        if not fact.text:
            continue
        line = f"- {fact.text} (until {fact.until})" if fact.until else f"- {fact.text}"
        same = next(
            (index for index, each in enumerate(lines) if _normalized(each) == _normalized(line)), None
        )
        if same is None:
            lines.insert(len(lines) if place is None else place, line)
        elif _UNTIL.search(lines[same]):
            lines[same] = line  # Saying it again renews it, but never puts an end to what had none.
    return "\n".join(lines)


def line_of(quotation: str, lines: list[str]) -> int | None:
    """Find the line that is quoted: whole, or by whole words that no other line has."""
    wanted = _normalized(quotation)
    if not wanted:
        return None
    gists = [_normalized(line) for line in lines]
    if wanted in gists:
        return gists.index(wanted)
    # Not `\b`, since some scripts have no spaces between words.
    words = re.compile(rf"(?<![a-z0-9]){re.escape(wanted)}(?![a-z0-9])")
    holders = {gist for gist in gists if words.search(gist)}
    return gists.index(holders.pop()) if len(holders) == 1 else None


def _normalized(line: str) -> str:
    bare = re.sub(r"^\s*[-*+]\s+", "", _UNTIL.sub("", line))
    return " ".join(bare.casefold().split()).rstrip(".")


def _expired(line: str, day: date) -> bool:
    until = _UNTIL.search(line)
    return until is not None and until[1] < day.isoformat()
