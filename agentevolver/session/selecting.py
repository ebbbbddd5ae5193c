"""Which session a command works in, and reading its events whole."""

import os
from collections.abc import AsyncIterator
from pathlib import Path

from agentevolver.capability import InvalidRequest, NotFound
from agentevolver.client import Client, Subscription
from agentevolver.gateway import Hello
from agentevolver.model import ProviderList
from agentevolver.protocol import Envelope
from agentevolver.terminal import SOURCE, ask, pages, remark, target
from agentevolver.workspace import holds_user_home

from .results import EventPage, SessionInfo, SessionPage

END_OF_STREAM = 2**53 - 1
ENDINGS = ("task.completed", "task.failed", "task.cancelled")
"""The same as `agent.TERMINAL`, for terminals, which must not load the agent module."""


def choose_folder(workspace: Path | None, *, fresh: bool = False, quiet: bool = False) -> str | None:
    """Return the folder to work on, or None for a fresh one. `quiet` is for one that opens no session."""
    if fresh and workspace:
        raise InvalidRequest("Give --fresh or --workspace, not both.")
    if target.url:  # This machine's folders mean nothing there.
        return str(workspace) if workspace else None
    if fresh:
        return None
    folder = (workspace or Path()).expanduser().resolve()
    if workspace is None and holds_user_home(folder):
        if not quiet:
            remark("A new session gets a fresh workspace, since this folder is or holds your home folder.")
            remark("To work here all the same, add: -w .")
        return None
    return str(folder)


async def choose_model(client: Client, given: str | None) -> str | None:
    """Return the model to name. This shell's variable counts even if another started the gateway."""
    wanted = None if target.url else os.environ.get("AGENTEVOLVER_MODEL")
    if given or not wanted:
        return given
    return None if wanted == (await ask(client, ProviderList, "model.providers")).model else wanted


async def open_session(
    client: Client,
    folder: str | None,
    resume: str | None = None,
    latest: bool = False,
    mode: str | None = None,
) -> SessionInfo:
    """Return the session that the options name, or else a new one, in `mode` if that is given."""
    session = await _named_session(client, folder, resume, latest)
    if mode not in (None, session.mode):
        await client.call("session.mode.set", session_id=session.session_id, mode=mode)
    return session.model_copy(update={"mode": mode or session.mode})


async def _named_session(client: Client, folder: str | None, resume: str | None, latest: bool) -> SessionInfo:
    if resume:
        return await find_session(client, resume)
    if not latest:
        return await ask(client, SessionInfo, "session.create", workspace=folder, source=SOURCE)
    # An operator's list has everyone's sessions, and a session's owner reads whatever is said in it.
    user = (await ask(client, Hello, "hello")).user
    async for session in all_sessions(client, SOURCE):
        # One with no name has had no request: a chat that was opened and left.
        here = session.workspace == folder if folder else target.url or session.owns_workspace
        if session.name and here and session.owner == user:
            return session
    raise NotFound(f"There is no session to continue{f' in {folder}' if folder else ''}.")


async def find_session(client: Client, given: str) -> SessionInfo:
    """Return the session with this id, or the only one whose id starts so."""
    try:
        return await ask(client, SessionInfo, "session.get", session_id=given)
    except NotFound:
        found = [session async for session in all_sessions(client) if session.session_id.startswith(given)]
        if not found:
            raise
    if len(found) > 1:
        raise InvalidRequest(f"{len(found)} sessions start with {given}. Give more of the id.")
    return found[0]


async def all_sessions(client: Client, source: str | None = None) -> AsyncIterator[SessionInfo]:
    """Yield the sessions, last used first."""
    async for page in pages(client, SessionPage, "session.list", source=source):
        for session in page.sessions:
            yield session


async def recent_cursor(client: Client, session_id: str | None, events: int = 0) -> int:
    """Return the cursor that lies this many events, not counting deltas, before the stream's end."""
    page = await latest_events(client, session_id, events + 1)
    found = page.events
    return found[0].seq_no if found and (page.has_more or len(found) > events) else 0


async def latest_events(client: Client, session_id: str | None, limit: int) -> EventPage:
    """Return the end of a stream, without its deltas."""
    return await ask(
        client,
        EventPage,
        "session.events",
        session_id=session_id,
        before_seq=END_OF_STREAM,
        limit=limit,
        deltas=False,
    )


async def whole_events(client: Client, stream: Subscription) -> AsyncIterator[Envelope]:
    """Yield a stream's events, with the whole payload in place of any preview."""
    async for event in stream:
        yield await whole_event(client, event)


async def whole_event(client: Client, event: Envelope) -> Envelope:
    if not event.truncated:
        return event
    return event.model_copy(update={"payload": await client.payload(event), "truncated": False})
