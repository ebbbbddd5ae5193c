"""Seeing how the MCP servers are doing, and signing in to them."""

from dataclasses import dataclass

from pydantic import Field

from agentevolver.protocol import Call, Commands, Id, Params, command

from .results import McpLogin, McpServers
from .server import Connectors
from .types import ServerStatus


class ListMcpServersParams(Params):
    wait: bool = False
    """Answer only once each server has connected or failed."""


class McpServerParams(Params):
    name: Id


class McpLoginParams(McpServerParams):
    origin: str = Field(max_length=512, pattern=r"^https?://[A-Za-z0-9.:\[\]_-]+$")
    """Where the browser comes back to, under `/oauth/`: the client's own HTTPS or loopback origin."""


class FinishMcpLoginParams(Params):
    callback_url: str = Field(max_length=16_384)
    """The whole address that the browser came back to."""


@dataclass
class McpCommands(Commands):
    connectors: Connectors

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
