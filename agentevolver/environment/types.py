"""What an environment's author writes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar, overload

from pydantic import ConfigDict

from agentevolver.capability import Capability, Context
from agentevolver.tool import Tool, function_tool

F = TypeVar("F", bound=Callable[..., Any])

STATE = "state"
"""The action that every environment has: it answers with `get_state()`."""
_MARK = "__action_mutates__"


@overload
def action(method: F, /) -> F: ...
@overload
def action(*, mutates: bool | None = None) -> Callable[[F], F]: ...
def action(method: F | None = None, /, *, mutates: bool | None = None) -> F | Callable[[F], F]:
    """Offer a sync or async method to the model, described by its signature and docstring."""

    def mark(method: F) -> F:
        setattr(method, _MARK, mutates)
        return method

    return mark if method is None else mark(method)


class Environment(Capability, ABC):
    """Something that keeps state through a session. Write `@action` methods and `get_state`.

    Each session works on a deep copy of the registered object. Open files, connections and locks in `start`.
    """

    model_config = ConfigDict(extra="allow")

    async def start(self, ctx: Context) -> None:
        """Prepare this session's copy, before its first action."""

    async def close(self) -> None:
        """Give back what `start` took."""

    @abstractmethod
    def get_state(self) -> Any:
        """Return what someone would need to know to carry on, as JSON values. It may be async."""

    async def is_available(self, ctx: Context) -> bool:
        """Whether it is of use to this caller now. If not, its actions are neither offered nor run."""
        return True

    def approval_reason(self, action: str, arguments: dict[str, Any], ctx: Context) -> str | None:
        """Why a person must allow this action first, whatever the mode, or `None`."""
        return None


def actions_of(environment: Environment) -> dict[str, Tool]:
    """Return each action of this very object, `state` included, as a tool named `<environment>_<action>`."""
    kind = type(environment)
    members = {name: member for base in reversed(kind.__mro__) for name, member in vars(base).items()}
    actions = {
        name: function_tool(name=f"{environment.name}_{name}", mutates=getattr(member, _MARK))(
            getattr(environment, name)
        )
        for name, member in members.items()
        if callable(member) and _MARK in getattr(member, "__dict__", ())
    }
    state = function_tool(
        name=f"{environment.name}_{STATE}",
        description=f"Show the state of: {environment.description}",
        mutates=False,
    )
    return actions | {STATE: state(environment.get_state)}
