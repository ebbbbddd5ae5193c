"""The built-in kinds of component."""

from .agent import AgentKind
from .environment.family import EnvironmentKind
from .skill import SkillKind
from .tool.family import ToolKind

__all__ = ["AgentKind", "EnvironmentKind", "SkillKind", "ToolKind"]
