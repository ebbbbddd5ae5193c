"""Creating, finding, renaming and forking sessions."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from pathlib import Path

from agentevolver.agent import DELTAS
from agentevolver.approval import Modes
from agentevolver.capability import Context, Forbidden, InvalidRequest, NotFound, User, compute_in_thread
from agentevolver.config import Config
from agentevolver.event import Log, copy_events
from agentevolver.sandbox import remove
from agentevolver.store import Transaction, new_id, now_ms
from agentevolver.workspace import Unfinished, Workspace

from . import folders
from .accepted import recall, remember
from .endings import MissingEvent, stop_everything
from .overview import Overview
from .passages import NAME_SEQ, copy_passages, file_passage
from .quota import Quota
from .types import (
    SCHEDULED,
    WORKSPACES,
    ForkPoint,
    NamedWorkspace,
    ResourceHolder,
    Session,
    SessionCreated,
    SessionRenamed,
    SessionSummary,
    WorkspaceSettings,
)

logger = logging.getLogger(__name__)


class Sessions:
    def __init__(
        self, log: Log, config: Config, modes: Modes, quota: Quota, services: Mapping[type, object]
    ) -> None:
        self.overview = Overview(log.store, config)
        self.holders: list[ResourceHolder] = []
        """Each is told when a session is deleted or leaves this worker. The last one added goes first."""
        self.rewind: Callable[[Session, Path, int], Awaitable[None]] | None = None
        """Takes out of a copy of a session's files what happened to them after a time, in milliseconds."""
        self._log = log
        self._store = log.store
        self._config = config
        self._home = config.home
        self._modes = modes
        self._quota = quota
        self._services = services

    async def create(
        self,
        owner: User,
        *,
        name: str = "",
        workspace: Path | None = None,
        source: str = "",
        key: str | None = None,
    ) -> Session:
        """Start a session in an existing folder, or in a fresh one under the home.

        A second call with the same `key` returns the first one's session.
        """
        folder = workspace and folders.usable_folder(workspace, self._home)
        draft = self._draft(owner, name, folder, source)
        return await self._add(draft, key, lambda tx: self._insert(tx, draft))

    def create_in(self, tx: Transaction, owner: User, name: str, source: str, folder: Path) -> Session:
        """Start a session as part of `tx`, in a folder that `usable` returned or one that it borrows.

        A borrowed folder is one of the home's own workspaces, and outlasts the session.
        """
        draft = self._draft(owner, name, folder, source)
        return self._insert(tx, replace(draft, borrowed=folder.parent == self._home / WORKSPACES))

    def usable(self, user: User, workspace: str | None, workspace_name: str | None) -> Path | None:
        """Return the real path of the folder that a user names, or say why they may not work there."""
        if workspace is not None:
            if not user.is_operator:
                raise Forbidden("Only an operator may name a folder. `workspace.list` has those on offer.")
            if workspace_name is not None:
                raise InvalidRequest("Give workspace or workspace_name, not both.")
            return folders.usable_folder(Path(workspace), self._home)
        if workspace_name is None:
            return None
        if offer := self.offered(user).get(workspace_name):
            return folders.usable_folder(offer.path, self._home)
        raise NotFound(f"No workspace named {workspace_name!r} is on offer. See `workspace.list`.")

    async def fork(
        self,
        origin: Session,
        owner: User,
        *,
        seq_no: int | None = None,
        name: str | None = None,
        copy_files: bool = True,
        key: str | None = None,
    ) -> Session:
        """Start a session with another's history up to `seq_no`, closing whatever was open there.

        A workspace of the origin's own is copied as it was at that event. An operator's folder is shared.
        """
        last_seq = await self._log.head(origin.id)
        point = ForkPoint(session_id=origin.id, seq_no=seq_no or last_seq)
        if point.seq_no > last_seq:
            raise InvalidRequest(f"The session has no event {seq_no}: it ends at {last_seq}.")
        events = await self._log.read(origin.id, before_seq=point.seq_no + 1, skip=DELTAS)
        owed = await compute_in_thread(lambda: list(stop_everything(events, "The session was forked here.")))
        shared = None if origin.owns_workspace or origin.borrowed else origin.workspace
        source = "" if origin.source == SCHEDULED else origin.source
        draft = self._draft(owner, origin.name if name is None else name, shared, source)

        def insert(tx: Transaction) -> Session:
            hold_session(self._log, tx, origin.id)
            session = self._insert(tx, draft, point)
            self._copy_history(tx, point, session.id, owed)
            return session

        async def fill() -> None:
            await self.copy_files(origin, draft.workspace, owner)
            if seq_no and self.rewind:
                (cut,) = await self._log.read(origin.id, after_seq=seq_no - 1, before_seq=seq_no + 1)
                await self.rewind(origin, draft.workspace, cut.time_ms)

        return await self._add(draft, key, insert, fill if copy_files and draft.owns_workspace else None)

    async def copy_files(self, session: Session, target: Path, owner: User | None = None) -> None:
        """Copy a session's workspace as it is now, or raise `TooLarge`. It counts against an `owner`."""
        if session.workspace.is_dir():
            max_mb = self._config.section(WorkspaceSettings).max_fork_mb
            source = Workspace(session.workspace, self._home)
            entries = await asyncio.to_thread(folders.entries_for_fork, source, max_mb)
            if owner:
                await self._quota.admit(owner, target, sum(each.size for each in entries))
            await asyncio.to_thread(folders.copy_for_fork, source, entries, target)

    async def get(self, session_id: str, user: User | None = None) -> Session:
        """Return a session. Given a `user` who may not see it, it is `NotFound` like any other."""
        row = await self._store.lookup("SELECT * FROM sessions WHERE id = ? AND deleting = 0", (session_id,))
        if row is None or not (user is None or user.is_operator or row["owner"] == user.name):
            raise NotFound("There is no such session.")
        return Session.from_row(row, self._home)

    async def rename(self, user: User, session_id: str, name: str) -> SessionSummary:
        """Rename a session that the user may see, and return it as this leaves it."""

        def write(tx: Transaction) -> SessionSummary:
            self._log.hold(tx, session_id)
            summary = self.overview.read_session(tx, user, session_id)
            (event,) = self._log.record(tx, session_id, SessionRenamed(name=name))
            session = replace(summary.session, name=event.payload["name"])  # As the log has it: redacted.
            set_name(tx, session_id, session.name)
            return replace(summary, session=session, last_seq=event.seq_no)

        return await self._store.write(write)

    async def pin(self, user: User, session_id: str, pinned: bool) -> None:
        await self.get(session_id, user)

        def write(tx: Transaction) -> None:
            hold_session(self._log, tx, session_id)
            pin = (session_id, user.name)
            tx.execute("DELETE FROM session_pins WHERE session_id = ? AND pinned_by = ?", pin)
            if pinned:
                tx.execute("INSERT INTO session_pins (session_id, pinned_by) VALUES (?, ?)", pin)

        await self._store.write(write)

    async def reassign(self, owner: User) -> None:
        """Have a user's earlier sessions work with the role and tenant that the user has now."""
        await self._store.execute(
            "UPDATE sessions SET owner_role = ?, tenant = ? WHERE owner = ?",
            (owner.role, owner.tenant, owner.name),
        )

    async def owned_by(self, name: str) -> list[str]:
        """Return the ids of a user's sessions, the last used first."""
        rows = await self._store.all(
            "SELECT id FROM sessions WHERE owner = ? AND deleting = 0 ORDER BY updated_ms DESC", (name,)
        )
        return [row["id"] for row in rows]

    def is_held(self, session_id: str) -> bool:
        return any(holder.holds(session_id) for holder in self.holders)

    async def release(self, session_id: str) -> None:
        """Let go of all that this process holds for a session, going on past failures."""
        for holder in reversed(self.holders):
            try:
                await holder.release(session_id)
            except Exception:
                logger.exception("Part of session %s was not released", session_id)

    async def context(self, session_id: str, user: User | None = None) -> Context:
        """Return the context of work in a session, which is done as its owner whoever asked for it."""
        session = await self.get(session_id, user)
        self._require_offered(session, session.owner)
        return Context(
            self._folder(session),
            session.id,
            session.owner,
            source=session.source,
            services=self._services,
            asked_by=user.name if user else None,
        )

    async def workspace(self, session_id: str, user: User) -> Workspace:
        session = await self.get(session_id, user)
        self._require_offered(session, user)
        return Workspace(self._folder(session), self._home)

    def offered(self, user: User) -> dict[str, NamedWorkspace]:
        """Return the named workspaces in which this user may start a session."""
        named = self._config.section(WorkspaceSettings).named
        return {name: offer for name, offer in sorted(named.items()) if offer.admits(user)}

    def _require_offered(self, session: Session, user: User) -> None:
        """A session gives a user no more of an operator's folder than they would be offered today."""
        if session.owns_workspace or session.borrowed or user.is_operator:
            return
        offered = (os.path.realpath(os.path.expanduser(each.path)) for each in self.offered(user).values())
        if str(session.workspace) not in offered:
            raise Forbidden(f"This session's folder is no longer offered to {user.name}.")

    def _folder(self, session: Session) -> Path:
        if session.owns_workspace:
            folders.make_folder(session.workspace)  # It is missing from a backup that left files out.
        return session.workspace

    def _draft(self, owner: User, name: str, folder: Path | None, source: str) -> Session:
        session_id, time_ms = new_id("s"), now_ms()
        workspace = folder or self._home / WORKSPACES / session_id
        return Session(session_id, name, owner, source, workspace, folder is None, time_ms, time_ms)

    async def _add(
        self,
        draft: Session,
        key: str | None,
        insert: Callable[[Transaction], Session],
        fill: Callable[[], Awaitable[None]] | None = None,
    ) -> Session:
        """Make the draft's folder and then its rows, so that no session is ever seen without its files."""

        def write(tx: Transaction) -> Session:
            if key is not None:
                tx.lock(key)
            if earlier := recall(tx, key):
                (row,) = tx.all("SELECT * FROM sessions WHERE id = ?", (earlier,))
                return Session.from_row(row, self._home)
            session = insert(tx)
            remember(tx, key, session.id, session.id)
            return session

        with Unfinished(self._home).during("session", draft.id):
            try:
                self._folder(draft)
                if fill:
                    await fill()
                session = await self._store.write(write)
            except Exception:
                await _discard(draft)
                raise
            if session.id != draft.id:
                await _discard(draft)
        return session

    def _insert(self, tx: Transaction, draft: Session, forked_from: ForkPoint | None = None) -> Session:
        owner, folder = draft.owner, str(draft.workspace)
        self._log.create(tx, draft.id)
        created = SessionCreated(name=draft.name, workspace=folder, owner=owner.name, forked_from=forked_from)
        (event,) = self._log.record(tx, draft.id, created)
        session = replace(draft, name=event.payload["name"])  # As the log has it: redacted.
        stored = draft.workspace.name if draft.borrowed else folder  # By name, so that a home can move.
        tx.execute(
            "INSERT INTO sessions (id, name, owner, owner_role, tenant, source, workspace, created_ms, "
            "updated_ms) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(session.id, session.name, owner.name, owner.role, owner.tenant, session.source),
                *(None if session.owns_workspace else stored, session.created_ms, session.updated_ms),
            ),
        )
        file_passage(tx, session.id, NAME_SEQ, session.name)
        return session

    def _copy_history(
        self, tx: Transaction, point: ForkPoint, session_id: str, owed: list[MissingEvent]
    ) -> None:
        copy_events(tx, point.session_id, session_id, point.seq_no)
        copy_passages(tx, point.session_id, session_id, point.seq_no)
        self._log.insert(tx, session_id, [self._log.prepare(*each) for each in owed], None)
        self._modes.copy(tx, point.session_id, session_id)


def hold_session(log: Log, tx: Transaction, session_id: str) -> None:
    """Keep other writers off a session until `tx` ends. One that is being deleted is `NotFound`."""
    log.hold(tx, session_id)
    if tx.one("SELECT 1 FROM sessions WHERE id = ? AND deleting = 0", (session_id,)) is None:
        raise NotFound("There is no such session.")


def set_name(tx: Transaction, session_id: str, name: str) -> None:
    tx.execute("UPDATE sessions SET name = ? WHERE id = ?", (name, session_id))
    file_passage(tx, session_id, NAME_SEQ, name)


async def _discard(draft: Session) -> None:
    if draft.owns_workspace:
        await asyncio.to_thread(remove, draft.workspace)
