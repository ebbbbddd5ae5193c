"""The diff between two versions' files."""

import difflib
from collections.abc import Iterable, Mapping

from agentevolver.capability import TooLarge, compute, compute_in_thread

COMPARING_LIMIT_S = 3
"""Comparing can take time in proportion to the square of the lines."""
SMALL_LINES = 1000


async def diff_lines(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """Return a diff that `git apply` reads. A file that takes too long to compare is replaced whole."""
    lines = []
    for name in sorted({*old, *new}):
        before, after = old.get(name), new.get(name)
        if before == after:
            continue
        lines.append(f"diff --git a/{name} b/{name}\n")
        if before is None or after is None:
            lines.append(f"{'new' if before is None else 'deleted'} file mode 100644\n")
        labels = (
            "/dev/null" if before is None else f"a/{name}",
            "/dev/null" if after is None else f"b/{name}",
        )
        texts = (before or "", after or "")
        small = not all(texts) or max(text.count("\n") for text in texts) <= SMALL_LINES
        try:
            lines += await compute(_compared, *texts, labels, small=small, cpu_limit_s=COMPARING_LIMIT_S)
        except TooLarge:
            lines += await compute_in_thread(_replaced, *texts, labels)
    return lines


def _compared(before: str, after: str, labels: tuple[str, str]) -> list[str]:
    return _ended(difflib.unified_diff(_lines(before), _lines(after), *labels))


def _replaced(before: str, after: str, labels: tuple[str, str]) -> list[str]:
    old, new = _lines(before), _lines(after)
    heading = [f"--- {labels[0]}\n", f"+++ {labels[1]}\n", f"@@ -1,{len(old)} +1,{len(new)} @@\n"]
    return _ended([*heading, *(f"-{line}" for line in old), *(f"+{line}" for line in new)])


def _ended(lines: Iterable[str]) -> list[str]:
    return [line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines]


def _lines(text: str) -> list[str]:
    # Not `splitlines`, which also breaks at characters that Python and git keep within a line.
    *whole, last = text.split("\n")
    return [*(f"{line}\n" for line in whole), *([last] if last else [])]
