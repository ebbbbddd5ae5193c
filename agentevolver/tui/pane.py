"""A canvas on the screen, which scrolls, folds and can be selected from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from rich.console import RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.cache import LRUCache
from textual.geometry import Region
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from agentevolver.terminal import Canvas, Folded

MAX_ENTRIES = 20_000
CACHED_ENTRIES = 400
FRAME_S = 1 / 30
WHEEL_ROWS = 3
DROPPED = "Earlier messages are on the dashboard."

Place = tuple[int, int]
"""An entry's index, and a row of it."""


@dataclass(slots=True, eq=False)
class _Entry:
    content: RenderableType
    gap: bool = False
    unfolded: bool = False


class _PaneCanvas(Canvas):
    can_unfold = True

    def __init__(self, pane: "Pane") -> None:
        super().__init__()
        self._pane = pane

    @property
    def width(self) -> int:
        return max(1, self._pane.size.width)

    def print(self, content: RenderableType, *, gap: bool = False) -> None:
        self._pane.add(content, gap=gap)

    def clear(self) -> None:
        self._pane.clear()


class Pane(Widget):
    """Keeps what is printed on its `canvas`, and lays out only what is in view.

    Its position is an entry and a row, not a count of rows from the start. So printing, scrolling
    and resizing cost the same however much it holds.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("home,g", "start", show=False),
        Binding("end,G", "end", show=False),
    ]

    def __init__(self, *, follows: bool = False, id: str | None = None) -> None:
        """One that `follows` stays at its end as it grows, until someone scrolls up."""
        super().__init__(id=id)
        self.canvas = _PaneCanvas(self)
        self.tail: Callable[[int], RenderableType | None] = lambda rows: None
        """Gives what is still under way, to show below the rest."""
        self.unfolded = False
        self._follows = follows
        self._entries: list[_Entry] = []
        self._tail_rows: list[Strip] = []
        self._top: Place | None = None if follows else (0, 0)
        """None while it follows the end."""
        self._laid_out: LRUCache[tuple[_Entry, int, bool], list[Strip]] = LRUCache(CACHED_ENTRIES)
        self._in_view: list[tuple[Place, Strip]] = []
        self._is_due = False

    def add(self, content: RenderableType, *, gap: bool = False) -> None:
        self._entries.append(_Entry(content, gap and bool(self._entries), self.unfolded))
        if len(self._entries) > MAX_ENTRIES:
            dropped = MAX_ENTRIES // 10
            self._entries[: dropped + 1] = [_Entry(Text(DROPPED, "dim"))]
            if self._top:
                self._top = max((0, 0), (self._top[0] - dropped, self._top[1]))
        self.redraw()

    def clear(self) -> None:
        self._entries, self._top = [], None if self._follows else (0, 0)
        self._laid_out.clear()
        self.redraw()

    def redraw(self) -> None:
        """Draw in the next frame, however many changes come before it."""
        if self.is_running and not self._is_due:
            self._is_due = True
            self.set_timer(FRAME_S, self._draw)

    def unfold(self, unfolded: bool) -> None:
        self.unfolded = unfolded
        for entry in self._entries:
            entry.unfolded = unfolded
        self._draw()

    def turn_page(self, direction: int) -> None:
        self.action_move(direction * max(1, self.size.height - 2))

    def action_move(self, rows: int) -> None:
        top = self._top or self._last_top()
        if rows < 0:
            self._go(self._back(top, -rows))
        elif ahead := self._read(top, rows + 1):
            self._go(ahead[-1][0])

    def action_start(self) -> None:
        self._go((0, 0))

    def action_end(self) -> None:
        self._go(self._last_top())

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-WHEEL_ROWS)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(WHEEL_ROWS)

    def on_resize(self) -> None:
        self._draw()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or offset.y >= len(self._in_view) or self.text_selection:
            return
        (index, _), _ = self._in_view[offset.y]
        if index < len(self._entries) and isinstance((entry := self._entries[index]).content, Folded):
            entry.unfolded = not entry.unfolded
            self._go(min(self._in_view[0][0], (index, 0)))

    def render_line(self, y: int) -> Strip:
        row = self._in_view[y][1] if y < len(self._in_view) else Strip([])
        if self.text_selection and (span := self.text_selection.get_span(y)):
            text = Text.assemble(*((each.text, each.style or "") for each in row))
            text.stylize("reverse", span[0], None if span[1] < 0 else span[1])
            row = Strip(text.render(self.app.console))
        return (
            row.adjust_cell_length(self.size.width, Style()).apply_style(self.rich_style).apply_offsets(0, y)
        )

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        spans = [
            (row.text, span) for y, (_, row) in enumerate(self._in_view) if (span := selection.get_span(y))
        ]
        return "\n".join(text[start : None if end < 0 else end] for text, (start, end) in spans), "\n"

    def _go(self, top: Place) -> None:
        self._top = top
        self.screen.clear_selection()
        self._draw()

    def _draw(self) -> None:
        self._is_due = False
        if not (height := self.size.height):
            return  # It is hidden, and is resized when it is shown.
        tail = self.tail(height)
        self._tail_rows = self._lay_out(tail, gap=True) if tail else []
        # One row more than fits says whether the end is in view.
        found = self._read(self._top, height + 1) if self._top else []
        self.border_subtitle = "↓ more: PgDn" if len(found) > height else ""
        if len(found) <= height:
            top = self._last_top()
            self._top, found = None if self._follows else top, self._read(top, height)
        before, self._in_view = dict(enumerate(row for _, row in self._in_view)), found[:height]
        after = dict(enumerate(row for _, row in self._in_view))
        # Only the rows that differ, so that a spinner does not send the whole screen down a slow line.
        changed = [y for y in range(height) if list(before.get(y, ())) != list(after.get(y, ()))]
        if changed:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def _last_top(self) -> Place:
        return self._back((len(self._entries), len(self._tail_rows)), self.size.height)

    def _back(self, place: Place, rows: int) -> Place:
        index, row = place
        while row < rows and index:
            index -= 1
            row += len(self._rows(index))
        return index, max(0, row - rows)

    def _read(self, place: Place, count: int) -> list[tuple[Place, Strip]]:
        found: list[tuple[Place, Strip]] = []
        index, first = place
        while len(found) < count and index <= len(self._entries):
            rows = self._rows(index)[first : first + count - len(found)]
            found += [((index, number), row) for number, row in enumerate(rows, first)]
            index, first = index + 1, 0
        return found

    def _rows(self, index: int) -> list[Strip]:
        if index == len(self._entries):
            return self._tail_rows
        entry = self._entries[index]
        folded = entry.content if isinstance(entry.content, Folded) else None
        if folded and not entry.unfolded and folded.brief is None:
            return []
        key = entry, self.size.width, entry.unfolded
        if (rows := self._laid_out.get(key)) is None:
            content = folded.whole() if folded and entry.unfolded else entry.content
            rows = self._laid_out[key] = self._lay_out(content, gap=entry.gap)
        return rows

    def _lay_out(self, content: RenderableType, *, gap: bool) -> list[Strip]:
        rows = [
            Strip([Segment(text, style or Style()) for text, style, _ in row])
            for row in self.canvas.rows(content)
        ]
        return [Strip([]), *rows] if gap and rows else rows
