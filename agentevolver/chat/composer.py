"""The bottom of the screen: work in progress, the line being typed, and a status line."""

import asyncio
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from prompt_toolkit import ANSI, Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import Completer, merge_completers
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_completions, has_focus
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import (
    AnyContainer,
    BufferControl,
    ConditionalContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    VerticalAlign,
    Window,
)
from prompt_toolkit.layout.dimension import Dimension
from prompt_toolkit.layout.menus import CompletionsMenu
from prompt_toolkit.layout.processors import ConditionalProcessor, PasswordProcessor
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar

from agentevolver.config import find_home
from agentevolver.terminal import plain, target

from .conversation import Conversation
from .mentions import PathCompleter
from .slash.completion import SlashCompleter
from .typed_lines import INTERRUPT, TypedLines
from .types import Request

HISTORY_FILE = "chat_history"
INPUT_ROWS = 8
MENU_ROWS = 8
FRAME_ROWS = 3
"""The rule, the status line, and one to spare."""
SPIN_S = 0.1
MIN_REDRAW_S = 0.04

_STYLE = {
    "rule": "ansibrightblack",
    "mark": "ansicyan bold",
    "asked": "ansiyellow bold",
    "completion-menu": "bg:default default",
    "completion-menu.completion.current": "bg:default ansicyan bold noreverse",
    "completion-menu.meta.completion": "bg:default ansibrightblack",
    "completion-menu.meta.completion.current": "bg:default ansicyan",
    "scrollbar": "bg:default",
}


class Composer:
    """Owns the terminal while the chat runs, so that one can type while the agent works."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._canvas = conversation.canvas
        self.lines = TypedLines(conversation)
        self._unprinted: list[str] = []
        self._leaving = False
        self._asked: Request | None = None
        self._is_secret = Condition(lambda: conversation.waiting_grant is not None)
        self._draft = Document()
        self._buffer = Buffer(
            history=open_history(),
            completer=completer_for(conversation),
            complete_while_typing=~self._is_secret,
        )
        output = Vt100_Output.from_pty(sys.stdout)
        output.enable_cpr = False  # Asking where the cursor is would cost a round trip for each print.
        self._app = Application[None](
            self._layout(),
            key_bindings=self._keys(),
            style=Style.from_dict(_STYLE),
            output=output,
            before_render=lambda _: self._flush(),
            erase_when_done=True,
            min_redraw_interval=MIN_REDRAW_S,
        )

    async def run(self, reader: Coroutine[Any, Any, None]) -> None:
        """Keep the screen until `reader`, which takes the `lines`, has finished."""
        self._canvas.divert, self._conversation.on_change = self._print, self._refresh
        self._refresh()
        screen = asyncio.create_task(self._app.run_async(handle_sigint=False, set_exception_handler=False))
        tasks = [screen, asyncio.create_task(reader), asyncio.create_task(self._animate())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self._canvas.divert = None
            print("".join(self._unprinted), end="", flush=True)
        with suppress(EOFError):  # The terminal has gone.
            done.pop().result()

    def _print(self, text: str) -> None:
        self._unprinted.append(text)
        self._app.invalidate()

    def _flush(self) -> None:
        """Print above the prompt in the same frame that redraws it, so that nothing flickers."""
        if self._unprinted:
            self._app.renderer.erase()
            self._app.output.write_raw("".join(self._unprinted))
            self._app.output.flush()
            self._unprinted.clear()

    def _refresh(self) -> None:
        request = self._conversation.request
        # A half-typed message must never become the answer to a request that it has not seen.
        if request != self._asked:
            if self._asked is None:
                self._draft = self._buffer.document
            self._buffer.reset(self._draft if request is None else Document())
            self._asked = request
        self._app.invalidate()

    async def _animate(self) -> None:
        while True:
            await asyncio.sleep(SPIN_S)
            if self._conversation.transcript.tasks and not self._asked:
                self._app.invalidate()

    def _progress(self) -> ANSI:
        typed = len(self._buffer.text) // self._canvas.width + self._buffer.document.line_count
        below = min(typed, INPUT_ROWS) + MENU_ROWS * has_completions() + FRAME_ROWS
        rows = max(1, self._app.output.get_size().rows - below)
        progress = None if self._asked else self._conversation.transcript.progress(rows)
        lines = ["", *self._canvas.lines(progress), ""] if progress else [""]
        return ANSI("\n".join(lines[-rows:]))

    def _status(self) -> ANSI:
        conversation = self._conversation
        if self._asked:
            return ANSI("\n".join(self._canvas.lines(plain(self._asked.hint, "yellow"))))
        keys = "Enter steers · Ctrl-C cancels" if conversation.transcript.tasks else "/help"
        facts = (conversation.next_model, conversation.agent, conversation.mode, keys)
        return ANSI(self._canvas.lines(plain(" · ".join(filter(None, facts)), "dim"))[0])

    def _layout(self) -> Layout:
        def margin(line: int, wrap: int) -> Any:
            return [("class:asked" if self._asked else "class:mark", "  " if line or wrap else "› ")]

        search = SearchToolbar()
        entry = Window(
            BufferControl(
                self._buffer,
                [ConditionalProcessor(PasswordProcessor(), self._is_secret)],
                search_buffer_control=search.control,
                preview_search=True,
            ),
            height=Dimension(min=1, max=INPUT_ROWS),
            get_line_prefix=margin,
            wrap_lines=True,
            dont_extend_height=True,
        )
        status = Window(FormattedTextControl(self._status), dont_extend_height=True)
        rows: list[AnyContainer] = [
            Window(FormattedTextControl(self._progress), dont_extend_height=True),
            Window(height=1, char="─", style="class:rule"),
            entry,
            search,
            CompletionsMenu(max_height=MENU_ROWS),
            ConditionalContainer(status, ~has_completions),
        ]
        return Layout(HSplit(rows, align=VerticalAlign.TOP), entry)

    def _keys(self) -> KeyBindings:
        keys, buffer = KeyBindings(), self._buffer
        typing = has_focus(buffer)

        @keys.add("enter", filter=typing)
        def send(_: KeyPressEvent) -> None:
            if buffer.document.text_before_cursor.endswith("\\"):
                buffer.delete_before_cursor()
                buffer.insert_text("\n")
            elif buffer.text.strip() and self.lines.offer(buffer.text.strip()):
                buffer.reset(append_to_history=not self._asked)

        @keys.add("escape", "enter", filter=typing)
        def break_line(_: KeyPressEvent) -> None:
            buffer.insert_text("\n")

        @keys.add("c-c", filter=typing)
        def interrupt(_: KeyPressEvent) -> None:
            if buffer.text and not self._conversation.transcript.tasks:
                buffer.reset()
            else:
                self.lines.offer(INTERRUPT)

        @keys.add("c-d", filter=typing & Condition(lambda: not buffer.text))
        def leave(event: KeyPressEvent) -> None:
            # The first lets what was typed reach the gateway. The second does not wait for it.
            if self._leaving or not self.lines.offer(None):
                event.app.exit()
            self._leaving = True

        @keys.add("c-z")
        def suspend(event: KeyPressEvent) -> None:
            event.app.suspend_to_background()

        return keys


def completer_for(conversation: Conversation) -> Completer:
    """Complete slash commands, their arguments, and paths after `@`."""
    paths = PathCompleter(conversation.client, lambda: conversation.session_id)
    return merge_completers([SlashCompleter(conversation), paths])


def open_history() -> History:
    """Return the lines that were sent from this home's terminals, which only their owner may read."""
    path = find_home(target.home) / HISTORY_FILE
    try:
        path.touch(mode=0o600)
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)
