"""Declaring a command, and what its handler is given."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from types import NoneType
from typing import Any, Protocol, TypeVar, get_type_hints

from pydantic import BaseModel

from agentevolver.capability import InvalidRequest, RegistrationError, Role, User
from agentevolver.store import Transaction

from .types import Result

PREFIX = "_command_"
Handler = Callable[[Any, Any, "Call"], Awaitable[BaseModel | None]]
H = TypeVar("H", bound=Handler)


class Connection(Protocol):
    """A client's open connection, as a command sees it."""

    def subscribe(self, stream: str, after_seq: int) -> None:
        """Send the stream past `after_seq`, beginning once the current `ordered` command is answered."""

    def unsubscribe(self, stream: str) -> bool: ...


class Receipt(Protocol):
    """One attempt's hold on its idempotency key. Few commands need to touch it."""

    async def claim(self) -> None:
        """Record that the command has begun, so that a resend after a crash will not run it again."""

    def settling(self, result: BaseModel) -> Callable[[Transaction], None]:
        """Return the write that keeps the answer, for the command to add to its own last transaction."""


@dataclass(frozen=True, slots=True)
class Call:
    """Who sent a command, and how."""

    user: User
    peer: Connection | None = None
    key: str | None = None
    """64 hex digits, the same for each resend by this user to this method. None without a key."""
    receipt: Receipt | None = None

    @property
    def connection(self) -> Connection:
        if self.peer is None:
            raise InvalidRequest("This command needs a connection that stays open, such as a WebSocket.")
        return self.peer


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
