"""What this module's commands answer. Clients import it, so it imports only data."""

from typing import Any

from agentevolver.protocol import Result


class ToolInfo(Result):
    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON Schema of its arguments."""
    mutates: bool
    source: str
    version: int | None
    digest: str | None


class ToolAnswer(Result):
    success: bool
    message: str
    data: Any
    version: int | None
    digest: str | None
    call_id: str
    truncated: bool
    """The result was too large for a frame. The call's `tool.completed` event has all of it."""
