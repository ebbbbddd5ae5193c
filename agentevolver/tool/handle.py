"""A tool as the executor sees it, wherever its code runs."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Protocol

from agentevolver.broker import Host
from agentevolver.capability import Catalogue, Context, Forbidden, Kind, Listing, Manager, Response, Source
from agentevolver.model import ToolCall, ToolSchema
from agentevolver.workspace import Workspace

from .function import as_response
from .signature import Signature
from .types import Tool


class VersionedResponse(Response):
    """A response from another version than the one that was called."""

    version: int
    digest: str


class Handle(ABC):
    """One version of one tool. Keep a handle between steps, and its schema is encoded only once."""

    effect = "may change things"
    """What a person is told of a tool that mutates, after its name."""
    writes_workspace = True
    reads_hosts = False
    """Whether its answer can change though nothing here has."""
    batch: int | None = None
    """How many calls it stands for, if it is a batch of them."""

    def __init__(
        self,
        name: str,
        description: str,
        *,
        mutates: bool | None,
        source: str,
        repeatable: bool = False,
        version: int | None = None,
        digest: str | None = None,
    ) -> None:
        self.name = name
        self.description = description
        self.mutates = mutates is not False
        self.repeatable = repeatable or not self.mutates
        self.source = source
        self.version = version
        self.digest = digest

    @property
    @abstractmethod
    def parameters(self) -> dict[str, Any]:
        """The JSON Schema of its arguments."""

    @cached_property
    def schema(self) -> ToolSchema:
        return ToolSchema(name=self.name, description=self.description, parameters=self.parameters)

    def bind(self, arguments: dict[str, Any], ctx: Context) -> dict[str, Any]:
        """Return the arguments for `invoke`, or raise before anyone is asked to approve bad ones."""
        return arguments

    async def approval_reason(self, arguments: dict[str, Any], ctx: Context) -> str | None:
        """Why a person must allow this call first, whatever the mode, or `None`."""
        return None

    def approval_prefixes(self, arguments: dict[str, Any]) -> tuple[str, ...]:
        return ()

    async def approval_diff(self, arguments: dict[str, Any], ctx: Context) -> str | None:
        return None

    @abstractmethod
    async def invoke(self, arguments: dict[str, Any], ctx: Context) -> Response: ...


@dataclass(frozen=True, slots=True)
class Ready:
    """A call whose arguments were checked."""

    call: ToolCall
    tool: Handle
    arguments: dict[str, Any]

    @property
    def has_effect(self) -> bool:
        return self.tool.mutates


class Approver(Protocol):
    async def authorize(self, ready: Ready, reason: str | None, ctx: Context) -> None:
        """Return once the call may run, asking a person if need be, or raise `Forbidden`."""

    async def refuse_in_plan(self, name: str, ctx: Context) -> object:
        """Raise `Forbidden` if the session may have no effect now."""


class Saver(Protocol):
    async def around(
        self, ready: Ready, ctx: Context, invoke: Callable[[Context], Awaitable[Response]]
    ) -> Response:
        """Save what a call with an effect could change, and then invoke it. It may also refuse the call."""


@dataclass(frozen=True, slots=True)
class HostRequest:
    host: Host
    tool: str
    reason: str
    arguments: dict[str, Any]
    by_command: bool = False
    """A running process asks, which can send the host anything, and may outlive its task."""


class HostApprover(ABC):
    """Asked in the middle of a call, by a tool that learns only then which hosts it will reach."""

    @abstractmethod
    async def allows(self, host: Host, ctx: Context, *, by_an_operator: bool = False) -> bool:
        """Whether the host is reached without asking. `by_an_operator` passes over what a user allowed."""

    @abstractmethod
    async def admit(self, request: HostRequest, ctx: Context) -> None:
        """Return once the call may reach the host, asking a person if need be, or raise `Forbidden`."""


class Tools(Catalogue[Handle]):
    """One runtime's tools, from every source."""

    def __init__(self) -> None:
        super().__init__("tool")


class ToolSource(Source[Handle]):
    """A place that tools come from."""

    def describe(self, kind: Kind, item: Handle) -> Listing:
        return Listing.of(kind, item)


_builtin_signature = cache(Signature)
"""Built-in tools last as long as the process, so each of its runtimes need not read them anew."""


class TrustedTool(Handle):
    """A built-in or plugin tool, which runs in the server's process."""

    def __init__(self, tool: Tool, source: str) -> None:
        super().__init__(
            tool.name, tool.description, mutates=tool.mutates, source=source, repeatable=tool.repeatable
        )
        self.tool = tool
        self.writes_workspace = tool.writes_workspace
        self._signature = (_builtin_signature if source == "builtin" else Signature)(tool.implementation)

    @property
    def parameters(self) -> dict[str, Any]:
        return self._signature.schema

    def bind(self, arguments: dict[str, Any], ctx: Context) -> dict[str, Any]:
        bound = self._signature.bind(arguments)
        if not self.tool.resolves_paths:
            return bound
        workspace = ctx.require(Workspace)
        if isinstance(path := bound.get("path"), str):
            bound["path"] = str(workspace.resolve(path))
        return {name: _resolved(value, workspace) for name, value in bound.items()}

    async def approval_reason(self, arguments: dict[str, Any], ctx: Context) -> str | None:
        reason = self.tool.approval_reason(arguments, ctx)
        return await reason if isinstance(reason, Awaitable) else reason

    def approval_prefixes(self, arguments: dict[str, Any]) -> tuple[str, ...]:
        return self.tool.approval_prefixes(arguments)

    async def approval_diff(self, arguments: dict[str, Any], ctx: Context) -> str | None:
        return await self.tool.approval_diff(arguments, ctx)

    async def invoke(self, arguments: dict[str, Any], ctx: Context) -> Response:
        if self._signature.takes_ctx:
            arguments = {**arguments, "ctx": ctx}
        return as_response(await self.tool(**arguments))


class TrustedTools(ToolSource):
    """The tools that a manager holds, as it holds them now."""

    def __init__(self, manager: Manager[Tool]) -> None:
        self._manager = manager
        self._handles: dict[str, TrustedTool] = {}

    async def available(self, ctx: Context) -> Sequence[Handle]:
        return self._handles_of(self._manager.list())

    async def offered(self, ctx: Context) -> Sequence[Handle]:
        allowed = [tool for tool in self._manager.list() if ctx.rights.allows("tool", tool.name)]
        return self._handles_of([tool for tool in allowed if await tool.is_available(ctx)])

    async def find(self, name: str, ctx: Context) -> Handle | None:
        if name not in self._manager:
            return None
        tool = self._manager.get(name)
        if not await tool.is_available(ctx):
            raise Forbidden(f"{name} is not available in this session now.")
        return next(iter(self._handles_of([tool])), None)

    def _handles_of(self, tools: Iterable[Tool]) -> list[Handle]:
        handles: list[Handle] = []
        # A plugin may have been switched off while `is_available` was awaited.
        for tool in (each for each in tools if each.name in self._manager):
            handle = self._handles.get(tool.name)
            if handle is None or handle.tool is not tool:
                handle = self._handles[tool.name] = TrustedTool(tool, self._manager.source_of(tool.name))
            handles.append(handle)
        return handles


def _resolved(value: Any, workspace: Workspace) -> Any:
    match value:
        case Path():
            return workspace.resolve(value)
        case dict():
            return {key: _resolved(item, workspace) for key, item in value.items()}
        case _ if type(value) in (list, tuple, set):
            return type(value)(_resolved(item, workspace) for item in value)
    return value
