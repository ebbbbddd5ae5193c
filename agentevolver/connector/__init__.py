"""The MCP client: other programs' tools, from the servers in `mcp.json`."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .results import McpServers as McpServers
    from .server import Connectors as Connectors
else:
    __getattr__ = lazy_exports(__name__)
