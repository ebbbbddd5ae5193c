"""Cutting Markdown into messages. No I/O."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence

Fits = Callable[[str], bool]

_FENCE = re.compile(r"[ \t]{0,12}(`{3,20}(?=[^`]*$)|~{3,20}(?!~))")
_FINER = (re.compile(r"(?<=\n)"), re.compile(r"(?<= )"))
_MAX_OPENING_CHARS = 60


def split(text: str, limit: int, measure: Callable[[str], int] = len) -> list[str]:
    """Cut between code blocks and paragraphs if that is enough, else at lines, words, then characters.

    A code block that must be cut is closed in one message and opened again in the next.
    """

    def fits(piece: str) -> bool:
        return measure(piece) <= limit

    atoms = [atom for block, fence in _blocks(text) for atom in _pieces(block, fence, fits)]
    return [piece.lstrip("\n").rstrip() for piece in _packed(atoms, fits) if piece.strip()]


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Yield each paragraph, and each code block with its fence."""
    lines: list[str] = []
    fence = ""
    for line in _FINER[0].split(text):
        if not fence and (opening := _FENCE.match(line)):
            yield "".join(lines), ""
            lines, fence = [line], opening[1]
            continue
        lines.append(line)
        if _closes(line, fence) if fence else not line.strip():
            yield "".join(lines), fence
            lines, fence = [], ""
    yield "".join(lines), fence


def _closes(line: str, fence: str) -> bool:
    return line.strip().startswith(fence) and not line.strip().strip(fence[0])


def _pieces(block: str, fence: str, fits: Fits) -> list[str]:
    opening, _, body = block.partition("\n")
    if fits(block) or not fence or len(opening) > _MAX_OPENING_CHARS:
        return _cut(block, fits)
    rest, _, last = body.rstrip("\n").rpartition("\n")
    indent = opening[: opening.index(fence)]

    def fenced(code: str) -> str:
        return "\n".join((opening, code.removesuffix("\n"), indent + fence, ""))

    def fits_fenced(code: str) -> bool:
        return fits(fenced(code))

    code = _cut(rest if _closes(last, fence) else body, fits_fenced)
    return [fenced(piece) for piece in _packed(code, fits_fenced)]


def _cut(text: str, fits: Fits, finer: Sequence[re.Pattern[str]] = _FINER) -> list[str]:
    if fits(text):
        return [text]
    if not finer:
        return list(_packed(text, fits))
    return [atom for piece in finer[0].split(text) for atom in _cut(piece, fits, finer[1:])]


def _packed(atoms: Sequence[str], fits: Fits) -> Iterator[str]:
    """Join neighbours for as long as they fit."""
    start = 0

    def overflows(end: int) -> bool:
        return not fits("".join(atoms[start:end]))

    while start < len(atoms):
        reach = 1
        while start + reach < len(atoms) and not overflows(start + reach):
            reach *= 2
        count = max(bisect_right(range(start + 1, start + reach + 1), False, key=overflows), 1)
        yield "".join(atoms[start : start + count])
        start += count
