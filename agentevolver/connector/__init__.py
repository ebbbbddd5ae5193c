"""The MCP client: other programs' tools, from the servers in `mcp.json`."""

from .server import Connectors
from .types import ServerStatus

__all__ = ["Connectors", "ServerStatus"]
