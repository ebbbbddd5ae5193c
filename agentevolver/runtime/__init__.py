"""The one place that opens, wires and closes everything."""

from .calls import call_tool, direct_context
from .server import Runtime

__all__ = ["Runtime", "call_tool", "direct_context"]
