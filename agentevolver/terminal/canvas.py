"""The one place where styled text becomes bytes for a terminal."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import dropwhile

from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from .output import printable

MIN_WIDTH = 20
MAX_WIDTH = 160
PIPE_WIDTH = 100

# Only the terminal's own colours and no backgrounds, so that it reads on a light theme and a dark one.
_THEME = Theme(
    {
        "markdown.code": "cyan",
        "markdown.code_block": "none",
        "markdown.h1": "bold underline",
        "markdown.h2": "bold",
        "markdown.h3": "bold",
        "markdown.block_quote": "dim",
        "markdown.list": "none",
    }
)


@dataclass(frozen=True, slots=True)
class Folded:
    """Something shown in brief, or not at all, until a person asks for the whole of it."""

    brief: RenderableType | None
    whole: Callable[[], RenderableType]

    def __rich__(self) -> RenderableType:
        return self.brief or ""


class Canvas:
    """Prints to standard output or error. No escape in what it is given reaches the terminal."""

    can_unfold = False
    """Whether a `Folded` can be opened once it is printed."""

    def __init__(self, *, stderr: bool = False, max_width: int = MAX_WIDTH) -> None:
        self._console = Console(stderr=stderr, theme=_THEME, markup=False, emoji=False, highlight=False)
        self._max_width = max_width
        self._blank = True
        self.divert: Callable[[str], None] | None = None
        """Takes the output while something else owns the terminal."""

    @property
    def width(self) -> int:
        # Text in the last column makes some terminals wrap early.
        room = self._console.width - 1 if self._console.is_terminal else PIPE_WIDTH
        return max(MIN_WIDTH, min(room, self._max_width))

    @property
    def can_redraw(self) -> bool:
        return self._console.file.isatty() and not self._console.is_dumb_terminal

    def lines(self, content: RenderableType) -> list[str]:
        """Return the lines that `content` takes, with colours but without padding."""
        return [self._encode(row) for row in self.rows(content)]

    def rows(self, content: RenderableType) -> list[list[Segment]]:
        """Return those lines as styled pieces of text."""
        options = self._console.options.update(width=self.width, height=None)
        rows = [_trimmed(row) for row in self._console.render_lines(content, options, pad=False)]
        while rows and not rows[-1]:
            rows.pop()
        # Once more, since Markdown can spell a control character as an entity.
        return [
            [Segment(printable(text), style) for text, style, _ in row]
            for row in dropwhile(lambda row: not row, rows)
        ]

    def print(self, content: RenderableType, *, gap: bool = False) -> None:
        """Print something for good. With `gap`, an empty line sets it apart from what came before."""
        if lines := self.lines(content):
            self._write("\n" * (gap and not self._blank) + "\n".join(lines) + "\n")
            self._blank = False

    def clear(self) -> None:
        """Start afresh, on a canvas that can take back what it has printed. This one cannot."""

    def _write(self, text: str) -> None:
        text = text.encode(self._console.encoding, "replace").decode(self._console.encoding)
        if self.divert:
            self.divert(text)
        else:
            self._console.file.write(text)
            self._console.file.flush()

    def _encode(self, row: list[Segment]) -> str:
        coloured = self._console.color_system is not None
        pieces = []
        for text, style, _ in row:
            if style and coloured:
                text = (style.without_color if self._console.no_color else style).render(text)
            pieces.append(text)
        return "".join(pieces)


def plain(text: object, style: str = "") -> Text:
    """Return anyone's text as text: neither markup nor escapes mean anything in it."""
    return Text(printable(str(text)), style, overflow="fold")


def one_line(*parts: Text | str) -> Text:
    """Join the parts with spaces, and cut the result at the edge of the screen."""
    line = Text(" ", no_wrap=True, overflow="ellipsis").join(
        plain(part) if isinstance(part, str) else part for part in parts if part
    )
    line.plain = line.plain.replace("\n", " ").replace("\t", " ")
    return line


def hanging(mark: Text | str, content: RenderableType) -> Table:
    """Put a mark in the margin, with every line of `content` to its right."""
    grid = Table.grid(padding=(0, 1, 0, 0), expand=True)
    grid.add_column(no_wrap=True, width=max(1, len(mark)))
    grid.add_column(ratio=1, overflow="fold")
    grid.add_row(mark, content)
    return grid


def columns(rows: Iterable[Sequence[object]], style: str = "cyan") -> Table:
    """Align rows of plain text. The first column takes `style`, and only the last one wraps."""
    table = Table.grid(padding=(0, 2, 0, 0))
    for first, *rest in rows:
        table.add_row(plain(first, style), *map(plain, rest))
    for column in table.columns:
        column.overflow, column.no_wrap = "fold", column is not table.columns[-1]
    return table


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _trimmed(row: list[Segment]) -> list[Segment]:
    while row and not row[-1].text.strip(" "):
        row.pop()
    return [*row[:-1], row[-1]._replace(text=row[-1].text.rstrip(" "))] if row else []
