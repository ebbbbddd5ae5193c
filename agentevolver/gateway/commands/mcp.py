"""Seeing how the MCP servers are doing."""

from agentevolver.connector import ServerStatus

from ..dispatch import Call, Commands, command
from ..types import Id, Params, Result


class ListMcpServersParams(Params):
    wait: bool = False
    """Answer only once each server has connected or failed."""


class McpServers(Result):
    servers: list[ServerStatus]
    problem: str | None
    """Why `mcp.json` cannot be read. The servers are then those of its last good version."""
    path: str | None


class McpServerParams(Params):
    name: Id


class McpCommands(Commands):
    @command(role="user")
    async def _command_mcp_list(self, params: ListMcpServersParams, call: Call) -> McpServers:
        """List the servers of `mcp.json`. Only operators see errors, warnings and the file's path."""
        connectors = self.runtime.connectors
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
        return await self.runtime.connectors.reconnect(params.name)
