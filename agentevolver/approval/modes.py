"""What each session may do without asking."""

from collections.abc import Iterable

from agentevolver.broker import checked_hosts
from agentevolver.config import Config
from agentevolver.event import Log, find_events
from agentevolver.store import Transaction

from .queries import chosen_modes
from .types import ApprovalSettings, Mode, ModeChanged

_HOST = "host:"


class Modes:
    def __init__(self, log: Log, config: Config) -> None:
        self._log = log
        self._config = config

    async def get(self, session_id: str | None) -> Mode:
        if session_id is None:
            return "auto"
        row = await self._log.store.lookup("SELECT mode FROM modes WHERE stream = ?", (session_id,))
        mode: Mode = row["mode"] if row else self._config.section(ApprovalSettings).mode
        return mode

    async def set(self, session_id: str, mode: Mode) -> None:
        await self._log.store.write(lambda tx: self.record(tx, session_id, mode))

    async def leave_plan(self, session_id: str) -> None:
        """Go back to the mode from before, since accepting a plan must not also lift `ask`."""
        changes = await self._log.store.read(
            lambda tx: find_events(tx, session_id, [ModeChanged.type], newest_first=True)
        )
        earlier = [change.parse(ModeChanged).mode for change in changes]
        earlier += [self._config.section(ApprovalSettings).mode, "auto"]
        await self.set(session_id, next(mode for mode in earlier if mode != "plan"))

    def record(self, tx: Transaction, session_id: str, mode: Mode) -> None:
        self._log.record(tx, session_id, ModeChanged(mode=mode))
        tx.execute(
            "INSERT INTO modes (stream, mode) VALUES (?, ?) ON CONFLICT (stream) DO UPDATE SET mode = ?",
            (session_id, mode, mode),
        )

    def copy(self, tx: Transaction, origin_id: str, session_id: str) -> None:
        """Give a fork its origin's mode, if one was chosen there."""
        if mode := chosen_modes(tx, [origin_id]).get(origin_id):
            self.record(tx, session_id, mode)

    async def allows(self, session_id: str | None, subject: str) -> bool:
        """Whether a person has allowed this for the whole session."""
        sql = "SELECT subject FROM allowances WHERE stream = ? AND subject = ?"
        return await self._log.store.one(sql, (session_id, subject)) is not None

    async def allow(self, session_id: str, subject: str) -> None:
        await self._log.store.execute(
            "INSERT INTO allowances (stream, subject) VALUES (?, ?) ON CONFLICT DO NOTHING",
            (session_id, subject),
        )

    async def allow_hosts(self, session_id: str, hosts: Iterable[str], *, replace: bool = False) -> None:
        """Let the session's commands and `fetch_page` reach these hosts, or only these, without asking."""
        checked = checked_hosts(hosts)
        if replace:
            await self.withdraw_hosts(session_id, set(await self.hosts(session_id)) - set(checked))
        for host in checked:
            await self.allow(session_id, _HOST + host)

    def record_hosts(self, tx: Transaction, session_id: str, hosts: Iterable[str]) -> None:
        """As `allow_hosts`, for a session that `tx` has made."""
        for host in checked_hosts(hosts):
            tx.execute("INSERT INTO allowances (stream, subject) VALUES (?, ?)", (session_id, _HOST + host))

    async def withdraw_hosts(self, session_id: str, hosts: Iterable[str]) -> None:
        for host in hosts:
            await self._log.store.execute(
                "DELETE FROM allowances WHERE stream = ? AND subject = ?", (session_id, _HOST + host)
            )

    async def hosts(self, session_id: str | None) -> list[str]:
        sql = "SELECT subject FROM allowances WHERE stream = ? AND subject LIKE ? ORDER BY subject"
        rows = await self._log.store.read(lambda tx: tx.all(sql, (session_id, f"{_HOST}%")))
        return [row["subject"].removeprefix(_HOST) for row in rows]
