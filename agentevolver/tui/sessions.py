"""The sessions, each with the end of its transcript."""

from datetime import datetime
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.binding import Binding, BindingType

from agentevolver.chat import Transcript
from agentevolver.session import SessionInfo, SessionMatches, SessionPage, latest_events, whole_event
from agentevolver.terminal import ask, one_line, plain

from .browser import Browser
from .dialogs import AskLine
from .types import Row

LISTED_SESSIONS = 100
PREVIEWED_EVENTS = 40
_STATUS_STYLES = {"waiting": "bold yellow", "running": "cyan", "queued": "cyan"}


class SessionsView(Browser[SessionInfo]):
    TITLE = "Sessions"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "resume", "Open", priority=True),
        Binding("n", "app.send('/new')", "New"),
        Binding("slash", "search", "Search"),
        Binding("r", "rename", "Rename"),
        Binding("d", "delete", "Delete"),
    ]

    _words = ""

    async def read_rows(self) -> list[Row[SessionInfo]]:
        self.empty = f"No session matches {self._words}." if self._words else "There are no sessions."
        if self._words:
            hits = await ask(self.client, SessionMatches, "session.search", query=self._words)
            return [self._row(each.session, each.excerpt) for each in hits.matches]
        latest = await ask(self.client, SessionPage, "session.list", limit=LISTED_SESSIONS)
        return [self._row(each) for each in latest.sessions]

    def _row(self, session: SessionInfo, excerpt: str = "") -> Row[SessionInfo]:
        mark = "›" if session.session_id == self.conversation.session_id else " "
        when = datetime.fromisoformat(session.updated_at).astimezone().strftime("%d %b %H:%M")
        style = _STATUS_STYLES.get(session.status)
        label = one_line(
            Text(mark, "bold cyan"),
            Text(when, "dim"),
            Text(session.status, style) if style else "",
            session.name or Text("(no messages)", "dim"),
            plain(excerpt, "dim") if excerpt != session.name else "",
        )
        return Row(session.session_id, label, session)

    async def describe(self, subject: SessionInfo) -> None:
        page = await latest_events(self.client, subject.session_id, PREVIEWED_EVENTS)
        events = [await whole_event(self.client, each) for each in page.events]
        facts = (subject.session_id, subject.owner, subject.source, subject.workspace)
        self.details.clear()
        self.details.add(plain(" · ".join(facts), "dim"))
        transcript = Transcript(self.details.canvas)
        for event in events:
            transcript.read(event)
        self.details.action_end()

    def open(self) -> None:
        self._words = ""
        super().open()

    async def action_resume(self) -> None:
        if row := self.highlighted:
            await self.app.run_action(f"send({f'/resume {row.key}'!r})")

    @work
    async def action_search(self) -> None:
        asking = AskLine("Search every session for these words:", value=self._words, optional=True)
        if (words := await self.app.push_screen_wait(asking)) is not None:
            self._words = words
            self.report(one_line(plain(f"Showing matches for {words}", "dim")) if words else None)
            self.reload(details=True)

    def action_rename(self) -> None:
        async def rename(session: SessionInfo) -> str | None:
            if not (name := await self.app.push_screen_wait(AskLine("Its new name:", value=session.name))):
                return None
            await self.client.call("session.rename", session_id=session.session_id, name=name)
            return f"It is now named {name}."

        self.act(rename)

    def action_delete(self) -> None:
        async def delete(session: SessionInfo) -> str | None:
            name = session.name or session.session_id
            files = "Its workspace is deleted too." if session.owns_workspace else "Its folder is kept."
            if not await self.confirm(f"Delete {name} for good?", files):
                return None
            await self.client.call("session.delete", session_id=session.session_id)
            return f"Deleted {name}."

        self.act(delete)
