"""The routes that modules and plugins add. It needs no extra, so they can be declared without one."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeVar, get_args

from agentevolver.capability import RegistrationError, Scope, User
from agentevolver.protocol import MAX_INCOMING_BYTES

Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
Caller = Literal["anyone", "user", "operator"]
H = TypeVar("H", bound=Callable[..., Awaitable[object]])


@dataclass(frozen=True, slots=True)
class HttpRequest:
    user: User | None
    """None on a route for anyone."""
    path: Mapping[str, str]
    """The parts of the path that the route names in braces."""
    query: Mapping[str, str]
    headers: Mapping[str, str]
    """Their names are in lower case."""
    body: bytes


class HttpRoutes:
    """A group of `@route` methods. Each returns what can be sent as JSON, or a Starlette `Response`."""

    @property
    def max_body_bytes(self) -> int:
        return MAX_INCOMING_BYTES


@dataclass(frozen=True, slots=True)
class Route:
    method: Method
    parts: tuple[str, ...]
    role: Caller
    status: int


def route(method: Method, path: str, *, role: Caller, status: int = 200) -> Callable[[H], H]:
    """Have an `async` method of `HttpRoutes` answer at a path such as `/notes/{note_id}`."""

    def declare(handler: H) -> H:
        if method not in get_args(Method) or role not in get_args(Caller):
            raise RegistrationError(
                f"The route {path} needs one of {', '.join(get_args(Method))}, "
                f"and a role among {', '.join(get_args(Caller))}."
            )
        if not bool(inspect.iscoroutinefunction(handler)):
            raise RegistrationError(f"Write the route {path} as `async def`.")
        vars(handler)["route"] = Route(method, tuple(filter(None, path.split("/"))), role, status)
        return handler

    return declare


@dataclass(frozen=True, slots=True)
class Match:
    route: Route
    group: HttpRoutes
    handler: Callable[[HttpRequest], Awaitable[Any]]
    named: dict[str, str]


class RouteTable:
    def __init__(self) -> None:
        self._handlers: dict[tuple[str, tuple[str, ...]], tuple[HttpRoutes, Any]] = {}

    def add(self, prefix: str, group: HttpRoutes, scope: Scope | None = None) -> None:
        """Serve a group below a path, until `scope` closes if one is given."""
        for name, member in inspect.getmembers(type(group)):
            if isinstance(declared := getattr(member, "route", None), Route):
                # A name in braces is left out of the key, so that two which differ only there clash.
                parts = ("" if each.startswith("{") else each for each in declared.parts)
                key = (declared.method, (*prefix.strip("/").split("/"), *parts))
                if key in self._handlers:
                    raise RegistrationError(f"{type(group).__name__}.{name} has the path of another route.")
                self._handlers[key] = (group, getattr(group, name))
                if scope:
                    scope.defer(f"route {name}", partial(self._handlers.pop, key))

    def find(self, path: list[str]) -> dict[str, Match]:
        """Return the route at a path for each method. A fixed part wins over one in braces."""
        found = {}
        for (method, parts), (group, handler) in sorted(self._handlers.items(), key=lambda item: item[0]):
            if len(parts) == len(path) and all(a in ("", b) for a, b in zip(parts, path, strict=True)):
                pairs = zip(reversed(handler.route.parts), reversed(path), strict=False)
                named = {part.strip("{}"): given for part, given in pairs if part.startswith("{")}
                found[method] = Match(handler.route, group, handler, named)
        return found
