"""The application: its tabs, and what waits elsewhere."""

import asyncio
import signal
from contextlib import suppress
from typing import Any, ClassVar

from rich.text import Text
from rich.traceback import Traceback
from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from agentevolver.approval import WaitingApprovals
from agentevolver.capability import AgentEvolverError
from agentevolver.chat import greet, obey
from agentevolver.client import Client
from agentevolver.extension import Inbox
from agentevolver.session import ContextUse, SessionInfo, recent_cursor
from agentevolver.terminal import ask, plain

from .bars import Keys, Label, Tab
from .browser import Browser
from .changes import ChangesView
from .chatting import ChatView
from .review import ReviewView
from .sessions import SessionsView

LOOK_AROUND_S = 3
"""No stream tells of other sessions, so they are asked about this often."""
CONNECTION_CHECK_S = 0.25
WIDE_COLUMNS = 120


class FullScreen(App[None], inherit_bindings=False):
    TITLE = "AgentEvolver"
    CSS_PATH = "layout.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (WIDE_COLUMNS, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f1", "show('chat')", show=False, priority=True),
        Binding("f2", "show('sessions')", show=False, priority=True),
        Binding("f3", "show('changes')", show=False, priority=True),
        Binding("f4", "show('review')", show=False, priority=True),
        Binding("shift+tab", "next_tab", show=False, priority=True),
        Binding("escape", "show('chat')", "Chat"),
        Binding("ctrl+d", "leave", "Leave", priority=True),
        Binding("ctrl+q", "quit", show=False, priority=True),
        Binding("ctrl+z", "suspend_process", show=False, priority=True),
    ]

    def __init__(
        self,
        client: Client,
        session: SessionInfo,
        *,
        folder: str | None = None,
        model: str | None = None,
        agent: str | None = None,
    ) -> None:
        super().__init__()
        self.theme = "ansi-dark"  # The terminal's own colours, on its own background.
        self.animation_level = "none"
        self._client, self._session = client, session
        self._chat = ChatView(client, folder=folder, model=model, agent=agent)
        self.conversation = self._chat.conversation
        self._sessions, self._review = SessionsView(self.conversation), ReviewView(self.conversation)
        views = (self._chat, self._sessions, ChangesView(self.conversation), self._review)
        self._views: dict[str, ChatView | Browser[Any]] = {view.TITLE.lower(): view for view in views}
        self._tabs = {name: Tab(name=name) for name in self._views}
        self._heading = Label(id="heading")
        self._current = "chat"
        self._waiting = {"chat": 0, "sessions": 0, "changes": 0, "review": 0}
        self._spending = ""
        self._state: object = None
        self._state_changed = asyncio.Event()
        self._is_leaving = False

    def compose(self) -> ComposeResult:
        yield Horizontal(*self._tabs.values(), self._heading, id="top")
        yield from self._views.values()
        yield Keys()

    def on_mount(self) -> None:
        self.action_show("chat")
        self.conversation.on_change = self._follow
        self.run_worker(self._converse())
        self.set_interval(CONNECTION_CHECK_S, self._follow)
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(layout=True))
        if not self.is_headless:
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)

    def on_text_selected(self) -> None:
        if text := self.screen.get_selected_text():
            self.copy_to_clipboard(text)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("show", "next_tab", "leave") and len(self.screen_stack) > 1:
            return False  # A dialog is answered first.
        return (action, parameters) != ("show", (self._current,))

    def action_show(self, name: str) -> None:
        self._current = name
        for each, view in self._views.items():
            view.display = each == name
            self._tabs[each].set_class(each == name, "current")
        self._views[name].open()

    def action_next_tab(self) -> None:
        names = [*self._views]
        self.action_show(names[(names.index(self._current) + 1) % len(names)])

    def action_send(self, command: str) -> None:
        """Run a slash command as if it were typed."""
        self.conversation.abandon_grant()  # Or it would be taken for the secret.
        if self._chat.send(command):
            self.action_show("chat")

    def action_leave(self) -> None:
        self._chat.box.call_later(self._leave)  # After any keys that the box has yet to read.

    def _leave(self) -> None:
        if self._current == "chat" and self._chat.box.text:
            self._chat.box.action_delete_right()  # As in a shell.
            return
        # The first lets what was typed reach the gateway. The second does not wait for it.
        if self._is_leaving or self._client.reconnecting:
            self.exit()
        self._is_leaving = True
        self._chat.finish()

    async def _converse(self) -> None:
        try:
            hello = await greet(self.conversation)
            await self.conversation.enter(self._session)
            self.run_worker(self._look_around())
            if hello.role == "operator":
                self.run_worker(self._watch_the_inbox())
            await obey(self.conversation, self._chat.lines.take())
            self.exit()
        except AgentEvolverError as error:
            self.exit(return_code=1, message=plain(f"error: {error.message}"))
        finally:
            self.conversation.on_change = lambda: None
            await self.conversation.close()

    def _follow(self) -> None:
        if not self._chat.box.is_running:
            return
        conversation = self.conversation
        is_known = self._session.session_id == conversation.session_id
        self._chat.follow(self._spending if is_known else "")
        if conversation.request and not self._waiting["chat"]:
            self.bell()
        self._waiting["chat"] = int(conversation.request is not None)
        for number, (name, tab) in enumerate(self._tabs.items(), 1):
            count = Text(f"({self._waiting[name]})", "bold yellow") if self._waiting[name] else ""
            tab.show(Text(f"F{number}", "dim"), self._views[name].TITLE, count)
        if self._client.reconnecting:
            self._heading.show(Text("Reconnecting…", "bold red"))
        else:
            self._heading.show(self._session.name if is_known else "")
        if (state := (conversation.session_id, *conversation.transcript.tasks)) != self._state:
            self._state = state
            self._state_changed.set()

    async def _look_around(self) -> None:
        """Keep up with what the session's own log does not say."""
        known = None
        while True:
            self._state_changed.clear()
            here = self.conversation.session_id
            with suppress(AgentEvolverError):  # The chat says so if the session or the gateway is gone.
                waiting = (await ask(self._client, WaitingApprovals, "approval.list")).approvals
                self._waiting["sessions"] = len({each.session_id for each in waiting} - {here, None})
                session = await ask(self._client, SessionInfo, "session.get", session_id=here)
                if session != known:
                    context = await ask(self._client, ContextUse, "session.context", session_id=here)
                    self._session, self._spending, known = session, _spending(session, context), session
            if self._current == "sessions":
                self._sessions.reload()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._state_changed.wait(), LOOK_AROUND_S)

    async def _watch_the_inbox(self) -> None:
        with suppress(AgentEvolverError):
            async with self._client.subscribe(None, await recent_cursor(self._client, None)) as stream:
                self._count_the_inbox()
                async for event in stream:
                    if event.type.startswith("extension."):
                        self._count_the_inbox()

    @work(exclusive=True, group="inbox")
    async def _count_the_inbox(self) -> None:
        if self._current == "review":
            self._review.reload()
        with suppress(AgentEvolverError):
            self._waiting["review"] = len((await ask(self._client, Inbox, "extension.inbox")).entries)

    def _fatal_error(self) -> None:
        """Textual's own report prints every local variable, and one could hold a token or a secret."""
        self.panic(Traceback())


def _spending(session: SessionInfo, context: ContextUse) -> str:
    facts = []
    if context.used_tokens and context.window_tokens:
        facts.append(f"context {context.used_tokens / context.window_tokens:.0%}")
    if session.usage.cost_usd:
        facts.append(f"${session.usage.cost_usd:.4f}")
    return " · ".join(facts)
