"""Creating and finding sessions."""

from pathlib import Path
from typing import Self

from pydantic import Field

from agentevolver.capability import Forbidden
from agentevolver.event import timestamp
from agentevolver.session import Session

from ..dispatch import Call, Commands, command
from ..types import Id, Params, Result

PAGE_SESSIONS = 50


class SessionInfo(Result):
    session_id: str
    name: str
    owner: str
    workspace: str
    created_at: str
    updated_at: str

    @classmethod
    def of(cls, session: Session) -> Self:
        return cls(
            session_id=session.id,
            name=session.name,
            owner=session.owner.name,
            workspace=str(session.workspace),
            created_at=timestamp(session.created_ms),
            updated_at=timestamp(session.updated_ms),
        )


class SessionParams(Params):
    session_id: Id


class CreateSessionParams(Params):
    name: str | None = Field(None, max_length=200, pattern=r"^[^\x00]*$")
    """Without one, the session is named after its first request."""
    workspace: str | None = Field(None, min_length=1, max_length=4096, pattern=r"^[^\x00]*$")
    """An existing folder; operators only. Without one, the session gets a fresh folder."""


class ListSessionsParams(Params):
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,15}:\w{1,64}$")


class SessionPage(Result):
    sessions: list[SessionInfo]
    next_cursor: str | None


class SessionCommands(Commands):
    @command(role="user", changes=True)
    async def _command_session_create(self, params: CreateSessionParams, call: Call) -> SessionInfo:
        """Start a session."""
        if params.workspace is not None and not call.user.is_operator:
            raise Forbidden("Only an operator may name a folder as the workspace.")
        folder = None if params.workspace is None else Path(params.workspace)
        session = await self.runtime.sessions.create(call.user, name=params.name or "", workspace=folder)
        return SessionInfo.of(session)

    @command(role="user")
    async def _command_session_get(self, params: SessionParams, call: Call) -> SessionInfo:
        """Describe one session."""
        return SessionInfo.of(await self.runtime.sessions.get(params.session_id, call.user))

    @command(role="user")
    async def _command_session_list(self, params: ListSessionsParams, call: Call) -> SessionPage:
        """List your sessions, last used first. An operator sees everyone's."""
        updated_ms, _, session_id = (params.cursor or "").partition(":")
        before = (int(updated_ms), session_id) if params.cursor else None
        found = await self.runtime.sessions.list(call.user, before=before, limit=PAGE_SESSIONS + 1)
        page = found[:PAGE_SESSIONS]
        cursor = f"{page[-1].updated_ms}:{page[-1].id}" if len(found) > PAGE_SESSIONS else None
        return SessionPage(sessions=[SessionInfo.of(each) for each in page], next_cursor=cursor)
