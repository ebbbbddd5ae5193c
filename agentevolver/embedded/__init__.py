"""Running agents inside another Python program, with no gateway."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .application import EmbeddedAgent as EmbeddedAgent
    from .nodes import AgentNode as AgentNode
    from .nodes import UserNode as UserNode
    from .server import run_agent as run_agent
else:
    __getattr__ = lazy_exports(__name__)
