"""A list, beside the details of its highlighted row."""

from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar, Generic

from rich.console import RenderableType
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical
from textual.widgets import OptionList, Static

from agentevolver.capability import AgentEvolverError
from agentevolver.chat import Conversation
from agentevolver.terminal import one_line, plain

from .dialogs import Confirm
from .pane import Pane
from .types import Row, T


class Rows(OptionList):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "cursor_down", show=False),
        Binding("k", "cursor_up", show=False),
    ]


class Browser(Vertical, Generic[T]):
    """A subclass says how to read its rows and how to show one, and adds keys that `act` on it."""

    TITLE: ClassVar[str]
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown,space", "page(1)", show=False, priority=True),
    ]

    def __init__(self, conversation: Conversation) -> None:
        super().__init__(id=self.TITLE.lower())
        self.conversation, self.client = conversation, conversation.client
        self.list = Rows(compact=True)
        self.details = Pane()
        self.details.can_focus = True
        self.shown: T | None = None
        """The subject whose details are on the screen."""
        self.empty = ""
        """What to say when there are no rows."""
        self._rows: Sequence[Row[T]] | None = None
        self._wanted: Row[T] | None = None
        self._outcome = Static(classes="outcome")
        self._is_acting = False

    async def read_rows(self) -> Sequence[Row[T]]:
        raise NotImplementedError

    async def describe(self, subject: T) -> None:
        """Fetch the details, and only then replace what `self.details` holds, so that it does not blink."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Container(classes="split"):
            yield self.list
            yield self.details
        yield self._outcome

    def open(self) -> None:
        self.screen.set_focus(self.list)
        self.report(None)
        self.reload(details=True)

    @work(exclusive=True, group="rows")
    async def reload(self, *, details: bool = False) -> None:
        """Read the list again. The details are read again if their row has changed, or with `details`."""
        if details:
            self._wanted = None
        try:
            rows = await self.read_rows()
        except AgentEvolverError as error:
            rows, self.empty = [], error.message
        if rows != self._rows:
            before = self.highlighted
            self._rows = rows
            self.list.set_options(row.label for row in rows)
            self.set_class(not rows, "empty")
            keys = [row.key for row in rows]
            self.list.highlighted = keys.index(before.key) if before and before.key in keys else 0
        self.on_option_list_option_highlighted()

    def on_option_list_option_highlighted(self) -> None:
        if (row := self.highlighted) != self._wanted or row is None:
            self._wanted = row
            self._show(row)

    def act(self, action: Callable[[T], Awaitable[str | None]]) -> None:
        """Do something to the highlighted subject, report what it returns, and read everything again."""

        async def run(subject: T) -> None:
            try:
                if (outcome := await action(subject)) is None:
                    return
                self.report(one_line(plain(outcome, "green")))
            except AgentEvolverError as error:
                self.report(one_line(plain(error.message, "red")))
            finally:
                self._is_acting = False
            self.reload(details=True)

        if self.highlighted is None or self._is_acting or self.client.reconnecting:
            self.app.bell()
        else:
            self._is_acting = True
            self.run_worker(run(self.highlighted.subject))

    async def confirm(self, question: str, *notes: str) -> bool:
        return await self.app.push_screen_wait(Confirm(question, *notes))

    def report(self, outcome: RenderableType | None) -> None:
        self._outcome.display = outcome is not None
        self._outcome.update(outcome or "")

    def action_page(self, direction: int) -> None:
        self.details.turn_page(direction)

    @property
    def highlighted(self) -> Row[T] | None:
        index = self.list.highlighted
        return self._rows[index] if self._rows and index is not None else None

    @work(exclusive=True, group="details")
    async def _show(self, row: Row[T] | None) -> None:
        shown, note = None, plain(self.empty, "dim")
        try:
            if row:
                await self.describe(row.subject)
                shown = row.subject
        except AgentEvolverError as error:
            note = plain(error.message, "red")
        if shown is None:
            self.details.clear()
            self.details.add(note)
        self.shown = shown
        self.refresh_bindings()
