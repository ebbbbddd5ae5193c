"""The process's built-in and plugin environments."""

from agentevolver.capability import Manager, RegistrationError
from agentevolver.tool import tool_manager

from .types import STATE, Environment, actions_of


class EnvironmentManager(Manager[Environment]):
    def check(self, item: Environment) -> None:
        check_actions(item)


def check_actions(environment: Environment) -> None:
    """Raise `RegistrationError`, with the fix, unless its actions can be offered as tools."""
    kind = type(environment)
    actions = actions_of(environment)
    if callable(getattr(kind, STATE, None)):
        raise RegistrationError(
            f"{kind.__name__}.{STATE} would hide get_state(). Give the method another name."
        )
    if list(actions) == [STATE]:
        raise RegistrationError(f"{kind.__name__} has no actions. Put @action above at least one method.")
    for name, tool in actions.items():
        if hasattr(Environment, name):
            raise RegistrationError(f"{kind.__name__}.{name} replaces Environment.{name}. Rename the action.")
        if tool.name in tool_manager:
            raise RegistrationError(
                f"The action {name} would be offered as {tool.name}, which is a tool. Rename it."
            )
        tool_manager.check(tool)


environment_manager = EnvironmentManager("environment", Environment)  # type: ignore[type-abstract]
