"""What this module's commands answer. Clients import it, so it imports only data."""

from typing import Any

from agentevolver.protocol import Result

from .types import ServerStatus


class McpServers(Result):
    servers: list[ServerStatus]
    problem: str | None
    """Why `mcp.json` cannot be read. The servers are then those of its last good version."""
    path: str | None


class McpEntry(Result):
    entry: dict[str, Any]
    """As it is written in `mcp.json`, with `[redacted]` for each secret."""


class McpLogin(Result):
    url: str
    """The page at which the person signs in."""
    state: str
    """The `state` in the query of the address that their browser comes back to."""
