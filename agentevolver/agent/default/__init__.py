"""Built-in agents, and the tools of their loop. The YAML files here are agents too."""

from .delegate import DelegateTool
from .general import DefaultAgent, SmallAgent, ToolsmithAgent
from .loading import LoadToolsTool

__all__ = ["DefaultAgent", "DelegateTool", "LoadToolsTool", "SmallAgent", "ToolsmithAgent"]
