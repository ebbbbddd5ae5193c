"""Built-in agents, and the tool that sets one to work. The YAML files here are agents too."""

from .delegate import DelegateTool
from .general import DefaultAgent, ToolsmithAgent

__all__ = ["DefaultAgent", "DelegateTool", "ToolsmithAgent"]
