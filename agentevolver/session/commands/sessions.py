"""Creating, finding, forking, exporting and deleting sessions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from agentevolver.capability import InvalidRequest
from agentevolver.event import Log
from agentevolver.protocol import Call, Commands, Id, Params, command

from ..deletion import Deletions
from ..export import ExportPosition, export_piece, json_line
from ..markdown import markdown_of
from ..results import ExportPiece, SessionInfo, SessionMatch, SessionMatches, SessionPage
from ..server import Sessions
from ..types import NEWEST, Cursor, SessionSummary

T = TypeVar("T")
Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]
Source = Annotated[str, Field(max_length=64, pattern=r"^[^\x00-\x1f]*$")]


class PageParams(Params):
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,15}:\w{1,64}$")
    """The `next_cursor` of the page before."""
    limit: int = Field(50, ge=1, le=100)

    @property
    def before(self) -> Cursor:
        time_ms, _, last_id = (self.cursor or "").partition(":")
        return (int(time_ms), last_id) if self.cursor else NEWEST

    def split(self, found: Sequence[T], place: Callable[[T], Cursor]) -> tuple[Sequence[T], str | None]:
        """Return the page and the next one's cursor, given up to `limit + 1` items."""
        page = found[: self.limit]
        return page, ":".join(map(str, place(page[-1]))) if len(found) > self.limit else None


class SessionParams(Params):
    session_id: Id


class CreateSessionParams(Params):
    name: Name | None = None
    """Without one, the session is named after its first request."""
    workspace: str | None = Field(None, min_length=1, max_length=4096, pattern=r"^[^\x00]*$")
    """An existing folder; operators only. Without one, the session gets a fresh folder."""
    workspace_name: Id | None = None
    """One of those that `workspace.list` offers."""
    source: Source = ""
    """The front end that opens it, such as `telegram`."""


class ListSessionsParams(PageParams):
    source: Source | None = None
    pinned: bool = False
    """True lists only those that you have pinned."""


class SearchSessionsParams(PageParams):
    query: str = Field(max_length=500)
    """Words, or parts of words, whatever their case or accents. One message or script must hold them all."""


class RenameSessionParams(SessionParams):
    name: Name


class PinSessionParams(SessionParams):
    pinned: bool = True


class ForkSessionParams(SessionParams):
    seq_no: int | None = Field(None, ge=1)
    """The last event to keep. By default, all of them."""
    name: Name | None = None
    copy_files: bool = True
    """Copy the session's own workspace, as it was at that event. An operator's folder is shared instead."""


class ExportSessionParams(SessionParams):
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,15}:[0-9]{1,15}:[0-9]{1,15}$")
    format: Literal["jsonl", "markdown"] = "jsonl"
    """`markdown` has the conversation only: requests, replies and a line for each call."""


@dataclass
class SessionCommands(Commands):
    log: Log
    sessions: Sessions
    deletions: Deletions

    @command(role="user", changes=True, repeatable=True)
    async def _command_session_create(self, params: CreateSessionParams, call: Call) -> SessionInfo:
        """Start a session."""
        folder = self.sessions.usable(call.user, params.workspace, params.workspace_name)
        session = await self.sessions.create(
            call.user, name=params.name or "", workspace=folder, source=params.source, key=call.key
        )
        return await self._describe(session.id, call)

    @command(role="user")
    async def _command_session_get(self, params: SessionParams, call: Call) -> SessionInfo:
        """Describe one session."""
        return await self._describe(params.session_id, call)

    @command(role="user")
    async def _command_session_list(self, params: ListSessionsParams, call: Call) -> SessionPage:
        """List your sessions, last used first. An operator sees everyone's."""
        found = await self.sessions.overview.sessions(
            call.user,
            source=params.source,
            pinned=params.pinned,
            before=params.before,
            limit=params.limit + 1,
        )
        page, cursor = params.split(found, _place)
        return SessionPage(sessions=[SessionInfo.of(each) for each in page], next_cursor=cursor)

    @command(role="user")
    async def _command_session_search(self, params: SearchSessionsParams, call: Call) -> SessionMatches:
        """Find sessions by their names and their tasks' requests, answers and scripts, last used first."""
        found = await self.sessions.overview.search(
            call.user, params.query, before=params.before, limit=params.limit + 1
        )
        page, cursor = params.split(found, lambda match: _place(match.summary))
        matches = [
            SessionMatch(session=SessionInfo.of(each.summary), seq_no=each.seq_no, excerpt=each.excerpt)
            for each in page
        ]
        return SessionMatches(matches=matches, next_cursor=cursor)

    @command(role="user", changes=True, repeatable=True)
    async def _command_session_rename(self, params: RenameSessionParams, call: Call) -> SessionInfo:
        """Give a session a new name."""
        if not params.name.strip():
            raise InvalidRequest("A name cannot be blank.")
        return SessionInfo.of(await self.sessions.rename(call.user, params.session_id, params.name))

    @command(role="user", changes=True, repeatable=True)
    async def _command_session_pin(self, params: PinSessionParams, call: Call) -> None:
        """Pin a session in your own list, or unpin it."""
        await self.sessions.pin(call.user, params.session_id, params.pinned)

    @command(role="user", changes=True, repeatable=True)
    async def _command_session_fork(self, params: ForkSessionParams, call: Call) -> SessionInfo:
        """Start a session with another's history up to an event. What was unfinished there is cancelled."""
        fork = await self.sessions.fork(
            await self.sessions.get(params.session_id, call.user),
            call.user,
            seq_no=params.seq_no,
            name=params.name,
            copy_files=params.copy_files,
            key=call.key,
        )
        return await self._describe(fork.id, call)

    @command(role="user")
    async def _command_session_export(self, params: ExportSessionParams, call: Call) -> ExportPiece:
        """Read a session as JSON Lines or Markdown, a piece at a time, up to its end at the first call."""
        session = await self.sessions.get(params.session_id, call.user)
        if params.cursor is None:
            place = ExportPosition(await self.log.head(params.session_id))
        else:
            place = ExportPosition(*map(int, params.cursor.split(":")))
        render = json_line if params.format == "jsonl" else partial(markdown_of, self.log, session.name)
        text, following = await export_piece(self.log, params.session_id, place, render)
        return ExportPiece(text=text, next_cursor=":".join(map(str, following)) if following else None)

    @command(role="user", changes=True, repeatable=True)
    async def _command_session_delete(self, params: SessionParams, call: Call) -> None:
        """Cancel a session's tasks and erase it, with its workspace unless that is an operator's folder."""
        await self.deletions.delete(await self.sessions.get(params.session_id, call.user))

    async def _describe(self, session_id: str, call: Call) -> SessionInfo:
        return SessionInfo.of(await self.sessions.overview.session(call.user, session_id))


def _place(summary: SessionSummary) -> Cursor:
    return summary.session.updated_ms, summary.session.id
