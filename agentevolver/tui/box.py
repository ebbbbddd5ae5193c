"""The message box, with the completions and the history of `chat`."""

from collections.abc import Callable

from prompt_toolkit.completion import CompleteEvent, Completion
from prompt_toolkit.document import Document
from textual import events, work
from textual.widgets import OptionList, TextArea

from agentevolver.chat import Conversation, completer_for, open_history
from agentevolver.terminal import one_line, plain, printable

MAX_CHOICES = 100
_NEW_LINE = ("ctrl+j", "shift+enter", "alt+enter")


class Menu(OptionList, can_focus=False):
    """The completions. Keys stay with the box."""


class MessageBox(TextArea):
    def __init__(self, conversation: Conversation, send: Callable[[str], bool]) -> None:
        """`send` takes a line, and says whether it could."""
        super().__init__(compact=True, highlight_cursor_line=False)
        self.cursor_blink = False
        self.menu = Menu(compact=True)
        self._conversation = conversation
        self._send = send
        self._completer = completer_for(conversation)
        self._history = open_history()
        self._sent = [printable(line) for line in self._history.load_history_strings()]
        """Newest first."""
        self._recalled = -1
        self._unsent = ""
        self._choices: list[Completion] = []
        self._choices_for: str | None = None
        """The text that the menu answers. The gateway may still be completing a later one."""

    def put(self, text: str) -> None:
        """Replace the text, without offering to complete it."""
        self.load_text(text)
        self.move_cursor(self.document.end)
        self._recalled = -1
        self._offer([], text)

    def on_mount(self) -> None:
        self.put("")

    def on_paste(self, event: events.Paste) -> None:
        event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))

    def on_text_area_changed(self) -> None:
        if self.text != self._choices_for:
            self._complete()

    async def on_key(self, event: events.Key) -> None:
        # Bindings run later than typed letters, so keys that arrive together would change places.
        if not self._obey(event.key):
            bound = None if event.is_printable else self.screen.active_bindings.get(event.key)
            if not (bound and bound.node is self):
                return
            await self.run_action(bound.binding.action)
        event.stop()
        event.prevent_default()

    def choose(self, index: int) -> None:
        choice, before = self._choices[index], self._before_cursor
        kept = before[: len(before) + choice.start_position].split("\n")
        self.replace(choice.text, (len(kept) - 1, len(kept[-1])), self.cursor_location)
        self._offer([], None if choice.text.endswith("/") else self.text)

    def _obey(self, key: str) -> bool:
        menu, is_open = self.menu, bool(self._choices) and self.text == self._choices_for
        if key == "enter" and is_open and menu.highlighted is not None:
            self.choose(menu.highlighted)
        elif key == "enter":
            self._enter()
        elif key in _NEW_LINE:
            self.insert("\n")
        elif key == "tab" and is_open:
            self.choose(menu.highlighted or 0)
        elif key == "tab":
            self._complete(take_first=True)
        elif key in ("up", "down") and is_open:
            (menu.action_cursor_up if key == "up" else menu.action_cursor_down)()
        elif key == "escape" and self._choices:
            self._offer([], self.text)
        elif key == "ctrl+r":
            self._search()
        elif key == "up" and self.navigator.is_first_wrapped_line(self.cursor_location):
            self._recall(self._recalled + 1)
        elif key == "down" and self.navigator.is_last_wrapped_line(self.cursor_location):
            self._recall(self._recalled - 1)
        else:
            return False
        return True

    @property
    def _before_cursor(self) -> str:
        return self.get_text_range((0, 0), self.cursor_location)

    def _enter(self) -> None:
        line, is_answer = self.text.strip(), self._conversation.request is not None
        if self._before_cursor.endswith("\\"):
            self.action_delete_left()
            self.insert("\n")
        elif line and self._send(line):
            self.put("")
            if not is_answer and self._sent[:1] != [line]:
                self._sent.insert(0, line)
                self._history.store_string(line)

    def _recall(self, index: int) -> None:
        if -1 <= index < len(self._sent):
            if self._recalled < 0:
                self._unsent = self.text
            self.put(self._sent[index] if index >= 0 else self._unsent)
            self._recalled = index

    def _search(self) -> None:
        self.move_cursor(self.document.end)
        wanted = self.text.casefold()
        found = [line for line in dict.fromkeys(self._sent) if wanted in line.casefold()]
        self._offer([Completion(line, -len(self.text)) for line in found[:MAX_CHOICES]], self.text)
        self.menu.action_cursor_down()

    @work(exclusive=True)
    async def _complete(self, *, take_first: bool = False) -> None:
        text, typed = self.text, Document(self._before_cursor)
        found = [each async for each in self._completer.get_completions_async(typed, CompleteEvent())]
        if text == self.text and (take_first or text != self._choices_for):
            self._offer(found[:MAX_CHOICES], text)
            if found and take_first:
                self.choose(0)

    def _offer(self, choices: list[Completion], text: str | None) -> None:
        self._choices, self._choices_for = choices, text
        if choices or self.menu.display:
            width = max((len(each.display_text) for each in choices if each.display_meta_text), default=0)
            self.menu.set_options(
                one_line(each.display_text.ljust(width + 1), plain(each.display_meta_text, "dim"))
                for each in choices
            )
            self.menu.display = bool(choices)
