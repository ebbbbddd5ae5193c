"""An environment as the runtime sees it, wherever its code runs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agentevolver.capability import Context, Forbidden, Kind, Listing, Manager, Response, Source
from agentevolver.tool import TrustedTool

from .types import STATE, Environment, actions_of


@dataclass(frozen=True, slots=True)
class Action:
    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON Schema of its arguments."""
    mutates: bool | None = None


class Instance(ABC):
    """One session's copy of an environment. It is given one request at a time."""

    @property
    def alive(self) -> bool:
        """Once this is false, the next action goes to a new instance."""
        return True

    @abstractmethod
    async def act(self, action: str, arguments: dict[str, Any], ctx: Context) -> Response:
        """Take an action. One of them is `state`."""

    @abstractmethod
    async def close(self) -> None: ...


class EnvironmentSpec(ABC):
    """One version of one environment. Keep a spec between steps, and its schemas are encoded only once."""

    def __init__(
        self,
        name: str,
        description: str,
        *,
        source: str,
        version: int | None = None,
        digest: str | None = None,
    ) -> None:
        self.name = name
        self.description = description
        self.source = source
        self.version = version
        self.digest = digest

    @property
    @abstractmethod
    def actions(self) -> Sequence[Action]:
        """All of them, `state` included."""

    @abstractmethod
    async def open(self, ctx: Context) -> Instance: ...

    def bind(self, action: str, arguments: dict[str, Any], ctx: Context) -> dict[str, Any]:
        """Return the arguments for `act`, or raise before anyone is asked to approve bad ones."""
        return arguments

    async def approval_reason(self, action: str, arguments: dict[str, Any], ctx: Context) -> str | None:
        return None


class EnvironmentSource(Source[EnvironmentSpec]):
    """A place that environments come from."""

    def describe(self, kind: Kind, item: EnvironmentSpec) -> Listing:
        return Listing.of(kind, item)


class TrustedEnvironments(EnvironmentSource):
    """The environments that a manager holds. Their code runs in the server's process."""

    def __init__(self, manager: Manager[Environment]) -> None:
        self._manager = manager
        self._specs: dict[str, _TrustedSpec] = {}

    async def available(self, ctx: Context) -> Sequence["_TrustedSpec"]:
        return [self._spec(environment) for environment in self._manager.list()]

    async def offered(self, ctx: Context) -> Sequence[EnvironmentSpec]:
        return [spec for spec in await self.available(ctx) if await spec.definition.is_available(ctx)]

    async def find(self, name: str, ctx: Context) -> EnvironmentSpec | None:
        if name not in self._manager:
            return None
        spec = self._spec(self._manager.get(name))
        if not await spec.definition.is_available(ctx):
            raise Forbidden(f"The environment {name} is not available in this session now.")
        return spec

    def _spec(self, definition: Environment) -> "_TrustedSpec":
        spec = self._specs.get(definition.name)
        if spec is None or spec.definition is not definition:
            spec = self._specs[definition.name] = _TrustedSpec(
                definition, self._manager.source_of(definition.name)
            )
        return spec


class _TrustedSpec(EnvironmentSpec):
    def __init__(self, definition: Environment, source: str) -> None:
        super().__init__(definition.name, definition.description, source=source)
        self.definition = definition

    @cached_property
    def actions(self) -> Sequence[Action]:
        return [
            Action(name, tool.description, tool.parameters, tool.mutates)
            for name, tool in self._tools.items()
        ]

    async def open(self, ctx: Context) -> Instance:
        environment = self.definition.model_copy(deep=True)
        await environment.start(ctx)
        return _TrustedInstance(environment)

    def bind(self, action: str, arguments: dict[str, Any], ctx: Context) -> dict[str, Any]:
        return self._tools[action].bind(arguments, ctx)

    async def approval_reason(self, action: str, arguments: dict[str, Any], ctx: Context) -> str | None:
        return None if action == STATE else self.definition.approval_reason(action, arguments, ctx)

    @cached_property
    def _tools(self) -> dict[str, TrustedTool]:
        return _handles(self.definition)


class _TrustedInstance(Instance):
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._tools = _handles(environment)

    async def act(self, action: str, arguments: dict[str, Any], ctx: Context) -> Response:
        return await self._tools[action].invoke(arguments, ctx)

    async def close(self) -> None:
        await self._environment.close()


def _handles(environment: Environment) -> dict[str, TrustedTool]:
    return {name: TrustedTool(tool, environment.name) for name, tool in actions_of(environment).items()}
