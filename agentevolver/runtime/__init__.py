"""The one place that opens, wires and closes everything."""

from .builtins import discover_builtins
from .calls import call_tool, direct_context
from .embedding import run_agent
from .lock import lock_home
from .nodes import AgentNode, UserNode
from .server import Runtime

__all__ = [
    "AgentNode",
    "Runtime",
    "UserNode",
    "call_tool",
    "direct_context",
    "discover_builtins",
    "lock_home",
    "run_agent",
]
