"""Seeing how the MCP servers are doing."""

from dataclasses import dataclass

from agentevolver.protocol import Call, Commands, Id, Params, command

from .results import McpServers
from .server import Connectors
from .types import ServerStatus


class ListMcpServersParams(Params):
    wait: bool = False
    """Answer only once each server has connected or failed."""


class McpServerParams(Params):
    name: Id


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
