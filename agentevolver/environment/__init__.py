"""Things that keep state through a session, and whose actions are offered as tools."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .instances import Environments as Environments
    from .server import check_actions as check_actions
    from .server import environment_manager as environment_manager
    from .spec import Action as Action
    from .spec import EnvironmentSource as EnvironmentSource
    from .spec import EnvironmentSpec as EnvironmentSpec
    from .spec import Instance as Instance
    from .types import STATE as STATE
    from .types import Environment as Environment
    from .types import action as action
    from .types import actions_of as actions_of
else:
    __getattr__ = lazy_exports(__name__)
