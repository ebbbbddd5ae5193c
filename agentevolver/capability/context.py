"""Who is calling, from where, and with what rights."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, TypeVar, cast

from .errors import Unavailable

Role = Literal["operator", "user"]
Service = TypeVar("Service")


@dataclass(frozen=True, slots=True)
class User:
    """An identity. It comes from a token, never from a command's parameters."""

    name: str
    role: Role = "user"
    tenant: str = ""

    @property
    def is_operator(self) -> bool:
        return self.role == "operator"


OPERATOR = User("operator", "operator")


@dataclass(frozen=True, slots=True)
class Rights:
    """The capabilities that a caller may use. Rights only narrow, so a delegate gains none."""

    limits: tuple[tuple[str, tuple[str, ...]], ...] = ()

    def narrowed(self, **patterns: Iterable[str] | None) -> "Rights":
        """Limit kinds to names that match a glob, as in `narrowed(tool=["read_*"])`. `None` is no limit."""
        added = tuple((kind, tuple(globs)) for kind, globs in patterns.items() if globs is not None)
        return Rights(self.limits + added)

    def allows(self, kind: str, name: str) -> bool:
        return not self.limits or all(
            any(fnmatchcase(name, glob) for glob in globs)
            for limited, globs in self.limits
            if limited == kind
        )


@dataclass(frozen=True, slots=True)
class Context:
    """The `ctx` of a call. Tools may rely on `workspace`, `session_id` and `user`."""

    workspace: Path
    session_id: str | None = None
    user: User = OPERATOR
    task_id: str | None = None
    call_id: str | None = None
    agent: str | None = None
    model: str | None = None
    source: str = ""
    """The front end that opened the session, such as `telegram`."""
    generation: int | None = None
    """The state of the evolved catalogue that the task is pinned to. `None` follows what is live."""
    attended: bool = True
    """Whether a person may be there to answer an approval or a question."""
    rights: Rights = Rights()
    services: Mapping[type, object] = field(default_factory=dict, repr=False, compare=False)
    asked_by: str | None = None
    """Who asked for work in a session. An operator's work in another's session is done as that `user`."""

    def require(self, kind: type[Service]) -> Service:
        """Return the runtime's manager, or the running task's object, of this type."""
        service = self.optional(kind)
        if service is None:
            raise Unavailable(f"This call needs a {kind.__name__}, and none is at hand here.")
        return service

    def optional(self, kind: type[Service]) -> Service | None:
        return cast("Service | None", self.services.get(kind))

    def providing(self, *services: object) -> "Context":
        """Return a copy in which `require` also finds these objects, each by its class."""
        return replace(self, services={**self.services, **{type(each): each for each in services}})


class Contexts(ABC):
    """Gives a command its caller's context. A session that the user may not see is `NotFound`.

    `session` provides it, and it is declared here for the commands of the modules that stand lower.
    """

    @abstractmethod
    async def check_access(self, user: User, session_id: str) -> None: ...

    @abstractmethod
    async def for_reading(self, user: User, session_id: str | None = None) -> Context:
        """Return a context to look from. Nothing may run in it, since its workspace need not exist."""

    @abstractmethod
    def for_work(self, user: User, session_id: str | None = None) -> AbstractAsyncContextManager[Context]:
        """Yield the context of a session, or else of an empty scratch workspace, with a journal."""
