"""Creating and finding sessions."""

from collections.abc import Mapping
from pathlib import Path

from agentevolver.capability import Context, InvalidRequest, NotFound, User
from agentevolver.config import Config
from agentevolver.event import Log
from agentevolver.store import Transaction, new_id, now_ms

from .types import WORKSPACES, Session, SessionCreated


class Sessions:
    def __init__(self, log: Log, config: Config, services: Mapping[type, object]) -> None:
        self._log = log
        self._store = log.store
        self._home = config.home
        self._services = services

    async def create(
        self, owner: User, *, name: str = "", workspace: Path | None = None, source: str = ""
    ) -> Session:
        """Start a session in an existing folder, or in a fresh one under the home."""
        session_id = new_id("s")
        folder = self._home / WORKSPACES / session_id if workspace is None else self._existing(workspace)
        folder.mkdir(parents=True, exist_ok=True)

        def write(tx: Transaction) -> Session:
            self._log.create(tx, session_id)
            created = SessionCreated(name=name, workspace=str(folder), owner=owner.name)
            (event,) = self._log.record(tx, session_id, created)
            (row,) = tx.all(
                "INSERT INTO sessions (id, name, owner, owner_role, tenant, source, workspace, created_ms, "
                "updated_ms) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *",
                (
                    *(session_id, event.payload["name"], owner.name, owner.role, owner.tenant, source),
                    *(workspace and str(folder), now_ms(), now_ms()),
                ),
            )
            return Session.from_row(row, self._home)

        return await self._store.write(write)

    async def get(self, session_id: str, user: User | None = None) -> Session:
        """Return a session. Given a `user` who may not see it, it is `NotFound` like any other."""
        row = await self._store.one("SELECT * FROM sessions WHERE id = ?", (session_id,))
        if row is None or not (user is None or user.is_operator or row["owner"] == user.name):
            raise NotFound("There is no such session.")
        return Session.from_row(row, self._home)

    async def list(
        self, user: User, *, before: tuple[int, str] | None = None, limit: int = 50
    ) -> list[Session]:
        """Return the user's sessions, last used first, from below an `(updated_ms, id)` cursor."""
        own, name = ("", ()) if user.is_operator else ("owner = ? AND", (user.name,))
        rows = await self._store.all(
            f"SELECT * FROM sessions WHERE {own} (updated_ms, id) < (?, ?) "
            "ORDER BY updated_ms DESC, id DESC LIMIT ?",
            (*name, *(before or (2**62, "")), limit),
        )
        return [Session.from_row(row, self._home) for row in rows]

    async def context(self, session_id: str) -> Context:
        """Return the context of work in a session, which is done as its owner whoever asked for it."""
        session = await self.get(session_id)
        return Context(
            session.workspace, session.id, session.owner, source=session.source, services=self._services
        )

    def _existing(self, workspace: Path) -> Path:
        folder = workspace.expanduser().resolve()
        if not folder.is_dir():
            raise InvalidRequest(f"The workspace {workspace} is not an existing folder.")
        return folder
