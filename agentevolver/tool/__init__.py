"""Tools, and the one executor that runs them."""

from typing import TYPE_CHECKING

from agentevolver.capability import lazy_exports

from .function import as_response, function_tool
from .server import tool_manager
from .signature import Signature
from .types import NAME_PATTERN, Tool

if TYPE_CHECKING:
    from .events import ToolCompleted, ToolStarted
    from .executor import Executor, Ready
    from .handle import Handle, HostApprover, ToolSource, TrustedTool, TrustedTools, VersionedResponse
    from .seen import SeenFiles

__all__ = [
    "NAME_PATTERN",
    "Executor",
    "Handle",
    "HostApprover",
    "Ready",
    "SeenFiles",
    "Signature",
    "Tool",
    "ToolCompleted",
    "ToolSource",
    "ToolStarted",
    "TrustedTool",
    "TrustedTools",
    "VersionedResponse",
    "as_response",
    "function_tool",
    "tool_manager",
]

# A sandboxed worker defines tools but runs no executor, and must not pay for the log or the settings.
if not TYPE_CHECKING:
    __getattr__ = lazy_exports(__name__, "events", "seen", "handle", "executor")
