"""`Connectors`: the servers of `mcp.json`, as a source of tools."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack, aclosing, suppress
from importlib import import_module
from typing import TYPE_CHECKING

from agentevolver.capability import Context, Forbidden, InvalidRequest, NotFound
from agentevolver.config import Config, ConfigError
from agentevolver.tool import Handle, ToolSource

from .briefing import quote_instructions
from .connection import ServerConnection
from .entries import Entries, Entry
from .file import ConfiguredServer, read_servers
from .names import prefix
from .types import ServerSpec, ServerStatus, admits

if TYPE_CHECKING:
    from .oauth import Logins

logger = logging.getLogger(__name__)

MAX_WARNINGS = 20


class Connectors(ToolSource):
    """A connection is kept until its own entry changes. Nothing here makes start-up wait for a server."""

    def __init__(self, config: Config) -> None:
        self.path = config.home / "mcp.json"
        self.problem: str | None = None
        """Why the file on disk is not the one in force, if it is not."""
        self._config = config
        self._entries: dict[str, ConfiguredServer] = {}
        self._connections: dict[str, ServerConnection] = {}
        self._stopping: dict[str, asyncio.Task[None]] = {}
        self._made_logins: Logins | None = None
        self._stack = AsyncExitStack()

    async def start(self) -> None:
        self.reload()
        watcher = asyncio.create_task(self._watch())
        self._stack.push_async_callback(asyncio.wait, [watcher])
        self._stack.callback(watcher.cancel)
        self._stack.callback(self._config.on_change(self.reload))

    async def close(self) -> None:
        """Return once every child process has ended."""
        await self._stack.aclose()
        for name in list(self._connections):
            self._disconnect(name)
        if self._stopping:
            await asyncio.wait(self._stopping.values())

    def reload(self) -> None:
        """Read the file again. If it is broken, keep the servers as they are and set `problem`."""
        try:
            self._entries, self.problem = read_servers(self.path, self._config), None
        except ConfigError as error:
            problem = self._config.redactor.redact(error.message)
            if problem != self.problem:
                logger.warning("Keeping the MCP servers as they are. %s", problem)
            self.problem = problem
            return
        wanted = {name: entry.spec for name, entry in self._entries.items() if entry.spec}
        for name, connection in list(self._connections.items()):
            if wanted.get(name) != connection.spec:
                self._disconnect(name)
        for name in wanted.keys() - self._connections.keys():
            self._connect(name, wanted[name])

    async def reconnect(self, name: str) -> ServerStatus:
        """Stop a server and start it again, and return how that went."""
        entry = self._entry(name)
        if entry.spec is not None:
            self._disconnect(name)
            await self._connect(name, entry.spec).settle()
        return _status(name, entry, self._connections.get(name))

    def entries(self) -> Entries:
        return Entries(self.path, self._config)

    async def settled(self, name: str) -> ServerStatus:
        """Return how a server is doing once it has connected or failed."""
        entry = self._entry(name)
        if connection := self._connections.get(name):
            await connection.settle()
        return _status(name, entry, connection)

    async def test(self, name: str, entry: Entry) -> ServerStatus:
        """Connect with an entry that need not be saved, and disconnect again. No agent is offered it."""
        _, server = self.entries().checked(name, entry)
        if server.spec is None:
            return _status(name, server, None)
        connection = ServerConnection(name, server.spec, self._config, self._logins, None)
        try:
            await connection.settle()
            return _status(name, server, connection)
        finally:
            connection.close()
            await asyncio.wait([connection.task])

    async def start_login(self, name: str, origin: str, person: str) -> tuple[str, str]:
        """Return the page at which to sign in, and the `state` with which it leads back to `origin`."""
        spec = self._login_spec(name)
        if connection := self._connections.get(name):
            await connection.settle()  # Its refusal says where to sign in, and for what.
        return await (await self._load_logins()).start(name, spec, origin, person)

    async def finish_login(self, callback_url: str, person: str) -> ServerStatus:
        return await self.reconnect(await (await self._load_logins()).finish(callback_url, person))

    async def log_out(self, name: str) -> ServerStatus:
        spec = self._login_spec(name)
        await (await self._load_logins()).forget(name, spec)
        return await self.reconnect(name)

    async def briefing(self, ctx: Context) -> str:
        """Quote the instructions of the servers of which this agent may use a tool."""
        return quote_instructions(
            {
                each.name: self._config.redactor.redact(each.instructions)
                for each in await self._usable(ctx)
                if each.instructions and any(ctx.rights.allows("tool", name) for name in each.tools)
            }
        )

    async def settle(self) -> None:
        """Wait until each server has connected or failed."""
        await asyncio.gather(*(connection.settle() for connection in self._connections.values()))

    def statuses(self) -> list[ServerStatus]:
        return [
            _status(name, self._entries[name], self._connections.get(name)) for name in sorted(self._entries)
        ]

    async def available(self, ctx: Context) -> Sequence[Handle]:
        return [tool for each in await self._usable(ctx) for tool in each.tools.values()]

    async def find(self, name: str, ctx: Context) -> Handle | None:
        for connection in list(self._connections.values()):
            if not name.startswith(prefix(connection.name)):
                continue
            if not connection.tools:
                await connection.settle()
            if name in connection.tools:
                if not _serves(connection, ctx):
                    raise Forbidden(f"The MCP server {connection.name} is limited to other agents.")
                return connection.tools[name]
        return None

    async def _usable(self, ctx: Context) -> list[ServerConnection]:
        usable = []
        for name, connection in sorted(self._connections.items()):
            if _serves(connection, ctx):
                await connection.wait_over.wait()
                if connection is self._connections.get(name) and not connection.is_down:
                    usable.append(connection)
        return usable

    def _entry(self, name: str) -> ConfiguredServer:
        self.reload()
        if name not in self._entries:
            raise NotFound(f"{self.path.name} has no server named {name[:128]!r}.")
        return self._entries[name]

    def _login_spec(self, name: str) -> ServerSpec:
        entry = self._entry(name)
        if entry.spec is None:
            raise InvalidRequest(f"{name} cannot be used. {entry.error or 'It is disabled.'}")
        if not entry.spec.can_log_in:
            why = "its entry has a credential of its own" if entry.spec.url else "it is a local program"
            raise InvalidRequest(f"There is no signing in to {name}: {why}.")
        return entry.spec

    async def _load_logins(self) -> "Logins":
        await asyncio.to_thread(import_module, f"{__package__}.oauth")
        return self._logins()

    def _logins(self) -> "Logins":
        from .oauth import Logins

        if self._made_logins is None:
            self._made_logins = Logins(
                self._config, lambda name: self._entries.get(name, ConfiguredServer()).spec
            )
        return self._made_logins

    def _connect(self, name: str, spec: ServerSpec) -> ServerConnection:
        self._connections[name] = ServerConnection(
            name, spec, self._config, self._logins, self._stopping.get(name)
        )
        return self._connections[name]

    def _disconnect(self, name: str) -> None:
        connection = self._connections.pop(name)
        connection.close()
        self._stopping = {name: task for name, task in self._stopping.items() if not task.done()}
        self._stopping[name] = connection.task  # It waits for its predecessor, so one is enough.

    async def _watch(self) -> None:
        async with aclosing(self._config.watch(self.path, self._config.secrets.path)) as changes:
            async for _ in changes:
                with suppress(ConfigError):
                    self._config.secrets.reload()  # The settings' own watcher may come second.
                self.reload()


def _status(name: str, entry: ConfiguredServer, connection: ServerConnection | None) -> ServerStatus:
    if connection is None:
        state = "failed" if entry.error else "disabled"
        return ServerStatus(
            name=name,
            transport=None,
            state=state,
            error=entry.error,
            warnings=[*entry.warnings][:MAX_WARNINGS],
        )
    agents = connection.spec.agents
    return ServerStatus(
        name=name,
        transport=connection.transport,
        login=connection.login,
        state="failed" if connection.is_down else connection.state,
        error=connection.error,
        tools=list(connection.tools),
        agents=None if agents is None else list(agents),
        warnings=[*entry.warnings, *connection.warnings][:MAX_WARNINGS],
    )


def _serves(connection: ServerConnection, ctx: Context) -> bool:
    """Apply an entry's `agents`. A direct call counts as the default agent's, unless it is an operator's."""
    if ctx.agent is None:
        return ctx.user.is_operator or admits(connection.spec.agents, "default")
    return admits(connection.spec.agents, ctx.agent)
