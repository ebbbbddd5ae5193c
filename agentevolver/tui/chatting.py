"""The chat: the transcript, the checklist, and the box that takes messages and answers."""

from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, OptionList, Static

from agentevolver.chat import INTERRUPT, Conversation, Request, TypedLines, render_checklist
from agentevolver.client import Client
from agentevolver.terminal import one_line, plain

from .box import MessageBox
from .pane import Pane

REPLAYED_EVENTS = 900
SPIN_S = 0.1
KEYS = (
    "Enter sends · Ctrl-J or \\ Enter adds a line · ↑ and Ctrl-R recall · Ctrl-C cancels · Ctrl-D leaves\n"
    "PgUp and PgDn scroll · Ctrl-O or a click unfolds thinking and calls · dragging copies\n"
    "F1 to F4, or Shift-Tab, choose the tab · Esc comes back here"
)


class ChatView(Vertical):
    TITLE = "Chat"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+o", "unfold", "Details"),
        Binding("ctrl+n", "app.send('/new')", "New session"),
        Binding("ctrl+c", "interrupt", "Cancel", priority=True),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
        Binding("ctrl+home", "jump(False)", show=False),
        Binding("ctrl+end,escape", "jump(True)", show=False),
    ]

    def __init__(self, client: Client, *, folder: str | None, model: str | None, agent: str | None) -> None:
        super().__init__(id="chat")
        self.transcript = Pane(follows=True, id="transcript")
        self.transcript.tail = self._progress
        self.conversation = Conversation(
            client, self.transcript.canvas, folder=folder, model=model, agent=agent
        )
        self.conversation.keys, self.conversation.replayed_events = KEYS, REPLAYED_EVENTS
        self.box = MessageBox(self.conversation, self.send)
        self.lines = TypedLines(self.conversation)
        self._secret = Input(password=True, compact=True, id="secret")
        self._frame = Vertical(id="entry")
        self._hint = Static(id="hint")
        self._checklist = Pane(id="checklist")
        self._step = Static(id="step")
        self._listed: list[dict[str, str]] = []
        self._asked: Request | None = None
        self._draft = ""
        self._status = Text()

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield self.transcript
            yield self._checklist
        yield self._step
        yield self.box.menu
        with self._frame:
            yield self._hint
            yield self.box
            yield self._secret

    def on_mount(self) -> None:
        self.set_interval(SPIN_S, self._spin)

    def open(self) -> None:
        # Not `focus()`, which takes effect later, so that the next keys would go to the tab before.
        self.screen.set_focus(self._secret if self.conversation.waiting_grant else self.box)

    def send(self, entry: str) -> bool:
        # While the gateway is away, the message stays in the box, where it can still be changed.
        if not self.conversation.client.reconnecting and self.lines.offer(entry):
            self.transcript.action_end()
            return True
        self.app.bell()
        return False

    def finish(self) -> None:
        self.lines.offer(None)

    def follow(self, spending: str) -> None:
        """Show the conversation's present state."""
        conversation = self.conversation
        if (request := conversation.request) != self._asked:
            self._put(request)
        if (items := conversation.transcript.checklist) != self._listed:
            self._list(items)
        facts = (conversation.next_model, conversation.agent, conversation.mode, spending)
        status = one_line(plain(" · ".join(filter(None, facts)), "dim"))
        if status != self._status:
            self._frame.border_subtitle = self._status = status
        idle = "Message · / commands · @ files · ! shell"
        self.box.placeholder = "" if request else "Steer the task" if conversation.transcript.tasks else idle
        self.transcript.redraw()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip() and self.conversation.waiting_grant and self.send(event.value.strip()):
            self._secret.clear()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.box.choose(event.option_index)

    def action_unfold(self) -> None:
        self.transcript.unfold(not self.transcript.unfolded)

    def action_interrupt(self) -> None:
        if self.box.text and not (self.conversation.transcript.tasks or self._asked):
            self.box.put("")
        else:
            self.send(INTERRUPT)

    def action_page(self, direction: int) -> None:
        self.transcript.turn_page(direction)

    def action_jump(self, to_end: bool) -> None:
        (self.transcript.action_end if to_end else self.transcript.action_start)()

    def _put(self, request: Request | None) -> None:
        # A half-typed message must never become the answer to a request that it has not seen.
        if self._asked is None:
            self._draft = self.box.text
        self.box.put("" if request else self._draft)
        self._secret.clear()
        self._asked = request
        self._frame.set_class(request is not None, "asking")
        self._frame.set_class(self.conversation.waiting_grant is not None, "secret")
        self._frame.border_title = one_line(plain(request.title, "bold")) if request else ""
        if request:
            self._hint.update(one_line(plain(request.hint, "yellow")))
            self.transcript.action_end()
        if self.display:
            self.open()

    def _list(self, items: list[dict[str, str]]) -> None:
        self._listed = items
        left = [item for item in items if item["status"] != "completed"]
        self.set_class(bool(left), "listing")
        if left:
            count = f"{len(items) - len(left)}/{len(items)}"
            now = next((item for item in left if item["status"] == "in_progress"), left[0])
            self._step.update(one_line(Text(f"Checklist {count}", "cyan"), "▸", now["text"]))
            self._checklist.clear()
            self._checklist.add(Text(f"Checklist {count}", "cyan"))
            self._checklist.add(render_checklist(items), gap=True)

    def _progress(self, rows: int) -> RenderableType | None:
        return None if self._asked else self.conversation.transcript.progress(rows)

    def _spin(self) -> None:
        if self.conversation.transcript.tasks and not self._asked:
            self.transcript.redraw()
