"""Things that keep state through a session, and whose actions are offered as tools."""

from typing import TYPE_CHECKING

from agentevolver.capability import lazy_exports

from .server import check_actions, environment_manager
from .types import STATE, Environment, action, actions_of

if TYPE_CHECKING:
    from .instances import Environments
    from .spec import Action, EnvironmentSource, EnvironmentSpec, Instance
    from .tools import ActionTools

__all__ = [
    "STATE",
    "Action",
    "ActionTools",
    "Environment",
    "EnvironmentSource",
    "EnvironmentSpec",
    "Environments",
    "Instance",
    "action",
    "actions_of",
    "check_actions",
    "environment_manager",
]

# A sandboxed worker defines environments, but has no sessions to keep them for.
if not TYPE_CHECKING:
    __getattr__ = lazy_exports(__name__, "spec", "instances", "tools")
