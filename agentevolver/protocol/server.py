"""Areas of commands: finding every module's, and routing a method to its handler."""

import difflib
import importlib
import inspect
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Protocol, get_args

from agentevolver.capability import RegistrationError, Role, Scope, User
from agentevolver.discovery import ModuleError, import_parts, start_order

from .declaring import PREFIX, Command
from .types import UnknownMethod


class Host(Protocol):
    """The gateway, as the commands that it serves see it."""

    commands: "Router"

    async def call(self, user: User, method: str, params: Mapping[str, Any]) -> dict[str, Any]:
        """Run another command as this user."""

    def client(self, user: User = ...) -> Any:
        """Return a `Client` that reaches the gateway without a socket."""

    async def admit_task(self, user: User, *, capped: bool = True) -> None:
        """Apply the task rate and, if `capped`, the daily cap, in a command that only sometimes `spends`."""


@dataclass(eq=False)
class Commands:
    """An area of the protocol. `_command_docs_list(self, params, call)` serves `docs.list`.

    Each `_` in the name is a dot, and `__` is an underscore. The annotations of `params` and of the
    result give the validation and the schema, and the docstring gives the reference page.

    In a module's `commands.py` it is a dataclass, and each field is given the service of its type.
    """

    gateway: Host


def commands_of(area: type[Commands]) -> Iterator[Command]:
    for name in dir(area):
        if name.startswith(PREFIX):
            declared = getattr(getattr(area, name), "command", None)
            if not isinstance(declared, Command):
                raise RegistrationError(
                    f'{area.__name__}.{name} does not say who may call it. Add @command(role="…").'
                )
            if declared.role not in get_args(Role):  # Every user could call it.
                raise RegistrationError(
                    f"The command {declared.method} has the role {declared.role!r}. Give it user or operator."
                )
            if not any(
                map(inspect.iscoroutinefunction, (declared.handler, inspect.unwrap(declared.handler)))
            ):
                raise RegistrationError(f"Write the command {declared.method} as `async def`.")
            yield declared


def builtin_areas() -> Iterator[type[Commands]]:
    """Yield each `Commands` class of each module's `commands.py`, or of the files in its `commands/`."""
    for module, part in import_parts("commands", start_order()):
        inside = pkgutil.iter_modules(getattr(part, "__path__", ()), f"{part.__name__}.")
        files = [part, *(importlib.import_module(each.name) for each in inside)]
        if not (areas := [area for file in files for area in _areas_in(file)]):
            raise ModuleError(f"{module.name}/commands.py defines no Commands class.")
        yield from areas


def builtin_commands() -> list[Command]:
    return sorted(
        (each for area in builtin_areas() for each in commands_of(area)), key=lambda each: each.method
    )


def _areas_in(file: ModuleType) -> Iterator[type[Commands]]:
    for value in vars(file).values():
        if isinstance(value, type) and issubclass(value, Commands) and value.__module__ == file.__name__:
            yield value


class Router:
    """The commands that one gateway serves."""

    def __init__(self) -> None:
        self._routes: dict[str, tuple[Commands, Command]] = {}
        self.methods: tuple[str, ...] = ()

    def add(self, area: Commands, scope: Scope | None = None) -> None:
        """Serve an area's commands, until `scope` closes if one is given."""
        routes = {each.method: (area, each) for each in commands_of(type(area))}
        for method in routes.keys() & self._routes.keys():
            owner = type(self._routes[method][0]).__name__
            raise RegistrationError(f"The command {method} is already served by {owner}. Rename one.")
        self._replace(self._routes | routes)
        if scope is not None:
            scope.defer(f"commands {type(area).__name__}", lambda: self.remove(area))

    def remove(self, area: Commands) -> None:
        self._replace({method: route for method, route in self._routes.items() if route[0] is not area})

    def find(self, method: str) -> tuple[Commands, Command]:
        if method not in self._routes:
            close = difflib.get_close_matches(method[:64], self.methods, n=1)
            hint = f"Did you mean {close[0]}?" if close else "`hello` lists the methods."
            raise UnknownMethod(f"There is no method {method[:256]!r}. {hint}")
        return self._routes[method]

    def __iter__(self) -> Iterator[Command]:
        return (self._routes[method][1] for method in self.methods)

    def _replace(self, routes: dict[str, tuple[Commands, Command]]) -> None:
        self._routes, self.methods = routes, tuple(sorted(routes))
