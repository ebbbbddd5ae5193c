"""What a command is, and how it is found by its name."""

import difflib
import importlib
import inspect
import pkgutil
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from types import NoneType
from typing import TYPE_CHECKING, Any, TypeVar, get_type_hints

from pydantic import BaseModel

from agentevolver.capability import InvalidRequest, RegistrationError, Role, Scope, User

from .idempotency import Receipt
from .types import Result, UnknownMethod

if TYPE_CHECKING:
    from .peer import Peer
    from .server import Gateway

PREFIX = "_command_"

Handler = Callable[[Any, Any, "Call"], Awaitable[BaseModel | None]]
H = TypeVar("H", bound=Handler)


@dataclass(frozen=True, slots=True)
class Call:
    """Who sent a command, and how."""

    user: User
    peer: "Peer | None" = None
    key: str | None = None
    """64 hex digits, the same for each resend by this user to this method. None without a key."""
    receipt: Receipt | None = None

    @property
    def connection(self) -> "Peer":
        if self.peer is None:
            raise InvalidRequest("This command needs a connection that stays open, such as a WebSocket.")
        return self.peer


class Commands:
    """An area of the protocol. `_command_docs_list(self, params, call)` serves `docs.list`.

    Each `_` in the name is a dot, and `__` is an underscore. The annotations of `params` and of the
    result give the validation and the schema, and the docstring gives the reference page.
    """

    def __init__(self, gateway: "Gateway") -> None:
        self.gateway = gateway
        self.runtime = gateway.runtime


@dataclass(frozen=True)
class Command:
    """A handler, and what it declared."""

    handler: Handler
    role: Role
    changes: bool
    repeatable: bool
    spends: bool
    reveals: bool
    ordered: bool

    @cached_property
    def method(self) -> str:
        words = self.handler.__name__.removeprefix(PREFIX).split("__")
        return "_".join(word.replace("_", ".") for word in words)

    @property
    def description(self) -> str:
        return inspect.getdoc(self.handler) or ""

    @cached_property
    def params(self) -> type[BaseModel]:
        return self._annotation(list(inspect.signature(self.handler).parameters)[1])

    @cached_property
    def result(self) -> type[BaseModel]:
        return self._annotation("return")

    def _annotation(self, name: str) -> type[BaseModel]:
        model = get_type_hints(self.handler).get(name)
        if model is NoneType:
            return Result
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            raise RegistrationError(f"Annotate `{name}` of {self.handler.__name__} with a pydantic model.")
        return model


def command(
    *,
    role: Role,
    changes: bool = False,
    repeatable: bool = False,
    spends: bool = False,
    reveals: bool = False,
    ordered: bool = False,
) -> Callable[[H], H]:
    """Declare a `_command_*` method.

    Args:
        role: The least role that may call it.
        changes: It changes something. It then runs to its end even if the client leaves, and a
            resend with the same `idempotency_key` gets the first answer.
        repeatable: Running it again after a crash is harmless, by its nature or because it stores
            `call.key` in its own transaction. Otherwise such a resend is told "outcome unknown".
        spends: It starts work for a model, so the user's task rate and daily cap apply.
        reveals: Its result holds a secret on purpose, so it is neither redacted nor stored.
        ordered: It is quick, and is answered before the connection's next command is read.
    """

    def declare(handler: H) -> H:
        vars(handler)["command"] = Command(handler, role, changes, repeatable, spends, reveals, ordered)
        return handler

    return declare


def commands_of(area: type[Commands]) -> Iterator[Command]:
    for name in dir(area):
        if name.startswith(PREFIX):
            declared = getattr(getattr(area, name), "command", None)
            if not isinstance(declared, Command):
                raise RegistrationError(
                    f'{area.__name__}.{name} does not say who may call it. Add @command(role="…").'
                )
            yield declared


def builtin_areas() -> Iterator[type[Commands]]:
    """Yield each `Commands` class under `commands/`, so that a new area is only a new file."""
    package = importlib.import_module(f"{__package__}.commands")
    for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        for value in vars(importlib.import_module(found.name)).values():
            if isinstance(value, type) and issubclass(value, Commands) and value.__module__ == found.name:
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
