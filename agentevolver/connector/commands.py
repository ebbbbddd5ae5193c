"""Listing, changing and testing MCP servers, and signing in to them."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field

from agentevolver.protocol import Call, Commands, Id, Params, command
from agentevolver.store import Store

from .results import McpEntry, McpLogin, McpServers
from .server import Connectors
from .types import ServerStatus


class ListMcpServersParams(Params):
    wait: bool = False
    """Answer only once each server has connected or failed."""


class McpServerParams(Params):
    name: Id


class McpEntryParams(McpServerParams):
    entry: dict[str, Any] = Field(repr=False)
    """As in `mcp.json`. A value that `mcp.get` gave with `[redacted]` in it stands for the saved one."""


class SaveMcpServerParams(McpEntryParams):
    replaces: dict[str, Any] | None = None
    """The entry as `mcp.get` gave it, or null for a new server. `conflict` if the file says otherwise."""


class McpLoginParams(McpServerParams):
    origin: str = Field(max_length=512, pattern=r"^https?://[A-Za-z0-9.:\[\]_-]+$")
    """Where the browser comes back to, under `/oauth/`: the client's own HTTPS or loopback origin."""


class FinishMcpLoginParams(Params):
    callback_url: str = Field(max_length=16_384)
    """The whole address that the browser came back to."""


@dataclass
class McpCommands(Commands):
    connectors: Connectors
    store: Store

    @command(role="user")
    async def _command_mcp_list(self, params: ListMcpServersParams, call: Call) -> McpServers:
        """List the servers of `mcp.json`. Only operators see errors, warnings and the file's path."""
        connectors = self.connectors
        connectors.reload()
        if params.wait:
            await connectors.settle()
        servers = connectors.statuses()
        if call.user.is_operator:
            return McpServers(servers=servers, problem=connectors.problem, path=str(connectors.path))
        bare = [server.model_copy(update={"error": None, "warnings": []}) for server in servers]
        return McpServers(servers=bare, problem=None, path=None)

    @command(role="operator")
    async def _command_mcp_get(self, params: McpServerParams, call: Call) -> McpEntry:
        """Read a server's entry, to edit it."""
        return McpEntry(entry=self.connectors.entries().shown(params.name))

    @command(role="operator", changes=True, repeatable=True)
    async def _command_mcp_test(self, params: McpEntryParams, call: Call) -> ServerStatus:
        """Connect with an entry and list its tools, without saving it. A command runs outside the sandbox."""
        return await self.connectors.test(params.name, params.entry)

    @command(role="operator", changes=True)
    async def _command_mcp_save(self, params: SaveMcpServerParams, call: Call) -> ServerStatus:
        """Add or replace an entry of `mcp.json`. The response comes once it has connected or failed."""
        async with self.store.exclusive("mcp.json"):
            self.connectors.entries().save(params.name, params.entry, params.replaces)
        return await self.connectors.settled(params.name)

    @command(role="operator", changes=True)
    async def _command_mcp_remove(self, params: McpServerParams, call: Call) -> None:
        """Remove an entry from `mcp.json`, and stop its server."""
        async with self.store.exclusive("mcp.json"):
            self.connectors.entries().remove(params.name)
        self.connectors.reload()

    @command(role="operator", changes=True, repeatable=True)
    async def _command_mcp_reconnect(self, params: McpServerParams, call: Call) -> ServerStatus:
        """Stop a server and connect to it again. The response comes once that has worked or failed."""
        return await self.connectors.reconnect(params.name)

    @command(role="operator", changes=True, repeatable=True, reveals=True)
    async def _command_mcp_login(self, params: McpLoginParams, call: Call) -> McpLogin:
        """Begin to sign in to a server with OAuth. The same person then sends `mcp.login.finish`."""
        url, state = await self.connectors.start_login(params.name, params.origin, call.user.name)
        return McpLogin(url=url, state=state)

    @command(role="operator", changes=True, repeatable=True)
    async def _command_mcp_login_finish(self, params: FinishMcpLoginParams, call: Call) -> ServerStatus:
        """Finish signing in, keep the tokens in the home, and connect to the server with them."""
        return await self.connectors.finish_login(params.callback_url, call.user.name)

    @command(role="operator", changes=True, repeatable=True)
    async def _command_mcp_logout(self, params: McpServerParams, call: Call) -> ServerStatus:
        """Forget a server's tokens, and ask their issuer to revoke them."""
        return await self.connectors.log_out(params.name)
