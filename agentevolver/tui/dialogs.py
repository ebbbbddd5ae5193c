"""Asking before something is done."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from agentevolver.terminal import printable

from .bars import Keys


class Confirm(ModalScreen[bool]):
    """Only `y` says yes, so that a stray Enter does nothing."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n", "dismiss(False)", "No"),
        Binding("escape,ctrl+c", "dismiss(False)", show=False),
    ]

    def __init__(self, question: str, *notes: str) -> None:
        super().__init__()
        self._question, self._notes = question, notes

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_subtitle = "y: yes · n: no"
            yield Static(Content(printable(self._question)), classes="question")
            yield from (Static(Content(printable(note))) for note in self._notes)
        yield Keys()


class AskLine(ModalScreen[str | None]):
    """Gives the line that was typed, or None if the person went back."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,ctrl+c", "dismiss(None)", "Back", priority=True)]

    def __init__(
        self, question: str, *, value: str = "", hidden: bool = False, optional: bool = False
    ) -> None:
        super().__init__()
        self._question, self._optional = question, optional
        self._input = Input(printable(value), password=hidden, compact=True)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_subtitle = "Enter: go on · Esc: back"
            yield Static(Content(printable(self._question)), classes="question")
            yield self._input
        yield Keys()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip() or self._optional:
            self.dismiss(event.value.strip())
