"""The unified diff of a change, for people to review."""

import difflib
import io
import re

CONTEXT_LINES = 3
MAX_CHANGED_LINES = 1000
"""Comparing takes time in proportion to the square of this."""
MAX_DIFF_CHARS = 100_000
_HUNK = re.compile(r"^@@ -(\d+)(,\d+)? \+(\d+)")


class _Context(str):
    """A line around the change. It equals only itself, or difflib might align it with a changed line."""

    __eq__ = object.__eq__
    __hash__ = object.__hash__


def unified_diff(path: str, before: str | None, after: str) -> str | None:
    """Return the diff, or None if the change is too big to show. `before` is None for a new file."""
    old, new = (io.StringIO(text, newline="\n").readlines() for text in (before or "", after))
    same = _common(old, new)
    ending = _common(old[same:][::-1], new[same:][::-1])
    skipped = max(0, same - CONTEXT_LINES)
    above, below = (
        list(map(_Context, part)) for part in (old[skipped:same], old[len(old) - ending :][:CONTEXT_LINES])
    )
    old, new = ([*above, *lines[same : len(lines) - ending], *below] for lines in (old, new))
    if min(len(old), len(new)) > MAX_CHANGED_LINES or sum(map(len, old + new)) > MAX_DIFF_CHARS:
        return None

    def renumbered(hunk: re.Match[str]) -> str:
        return f"@@ -{int(hunk[1]) + skipped}{hunk[2] or ''} +{int(hunk[3]) + skipped}"

    lines = difflib.unified_diff(old, new, "/dev/null" if before is None else f"a/{path}", f"b/{path}")
    diff = "".join(
        _HUNK.sub(renumbered, line) if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for line in lines
    )
    return diff.encode(errors="replace").decode()


def _common(old: list[str], new: list[str]) -> int:
    differing = (index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))
