"""Markdown, whole or as it streams."""

from collections.abc import Iterator
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement, TableElement
from rich.syntax import Syntax
from rich.table import Table

from .output import printable

MAX_PREVIEW_CHARS = 6000
"""Of one line. It bounds the cost of a frame."""
MAX_STYLED_CHARS = 200_000
"""A longer block is printed as it was written, since styling it would freeze the keyboard."""

# HTML and link definitions stay visible text. Parsed, they would be dropped without a trace.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable("reference")


def highlighted(code: str, language: str) -> Syntax:
    return Syntax(printable(code).rstrip(), language, theme="ansi_dark", word_wrap=True)


class _Heading(Heading):
    LEVEL_ALIGN: ClassVar = {}


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield highlighted(str(self.text), self.lexer_name)


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class Prose(Markdown):
    """Markdown that hides nothing: a link shows its address, and a narrow cell wraps."""

    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }

    def __init__(self, source: str) -> None:
        super().__init__("", hyperlinks=False)
        self.markup = printable(source)
        self.parsed = _PARSER.parse(self.markup) if len(source) <= MAX_STYLED_CHARS else []

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield from super().__rich_console__(console, options) if self.parsed else [self.markup]


class Blocks:
    """Cuts a streaming text into blocks that no later text can change.

    A terminal cannot redraw what has scrolled away. So a finished block is printed once, for good,
    and only the open one is redrawn.
    """

    def __init__(self) -> None:
        self._settled: list[str] = []
        self._open = ""

    def feed(self, text: str) -> Iterator[str]:
        """Take more text, and yield the blocks that it finishes."""
        self._open += text
        if "\n" not in text or len(self._open) > MAX_STYLED_CHARS:
            return
        # Half a line proves nothing: "1" starts a paragraph, and "1. " continues a list.
        lines = self._open.split("\n")[:-1]
        tokens = _PARSER.parse(printable("\n".join(lines) + "\n"))
        starts = [token.map[0] for token in tokens if token.level == 0 and token.map]
        for start, end in zip([0, *starts[1:]], starts[1:], strict=False):
            block = "\n".join(lines[start:end]) + "\n"
            self._settled.append(block)
            self._open = self._open[len(block) :]
            yield block

    def finish(self, whole: str | None = None) -> Iterator[str]:
        """Yield what is left. `whole` is the final text, which may hold more than was streamed."""
        settled = "".join(self._settled)
        if whole is not None and whole.startswith(settled):
            self._open = ""
            yield from self.feed(whole[len(settled) :] + "\n")
        if self._open.strip():
            yield self._open
        self._settled, self._open = [], ""

    def preview(self, rows: int) -> str:
        """Return enough of the open block to fill some rows: its end, after a start that gives its kind."""
        lines = self._open.split("\n")
        # A table takes two lines to declare.
        kept = [*lines[:2], *lines[2:][-rows:]]
        return "\n".join(line[-MAX_PREVIEW_CHARS:] for line in kept)
