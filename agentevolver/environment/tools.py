"""Every environment's actions, as tools named `<environment>_<action>`."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from agentevolver.capability import Context, NotFound, Response, ResponseType
from agentevolver.tool import Handle, ToolSource

from .instances import Environments
from .spec import Action, EnvironmentSpec

_REMEMBERED_SPECS = 256
_MAX_NAME_CHARS = 64


class ActionTools(ToolSource):
    def __init__(self, environments: Environments) -> None:
        self._environments = environments
        self._handles = lru_cache(_REMEMBERED_SPECS)(self._make_handles)

    async def available(self, ctx: Context) -> Sequence[Handle]:
        specs = await self._environments.catalogue.offered(ctx)
        return [handle for spec in specs for handle in self._handles(spec)]

    async def find(self, name: str, ctx: Context) -> Handle | None:
        # Either half may have underscores of its own.
        for cut in (index for index, letter in enumerate(name[:_MAX_NAME_CHARS]) if letter == "_"):
            with suppress(NotFound):  # It was withdrawn, and has given its names up.
                spec = await self._environments.catalogue.find(name[:cut], ctx)
                for handle in self._handles(spec) if spec else ():
                    if handle.name == name:
                        return handle
        return None

    def _make_handles(self, spec: EnvironmentSpec) -> Iterable[Handle]:
        return [_ActionTool(self._environments, spec, action) for action in spec.actions]


class _ActionTool(Handle):
    def __init__(self, environments: Environments, spec: EnvironmentSpec, action: Action) -> None:
        super().__init__(
            f"{spec.name}_{action.name}",
            action.description or spec.description,
            mutates=action.mutates,
            source=f"environment:{spec.name}",
            version=spec.version,
            digest=spec.digest,
        )
        self._environments = environments
        self._spec = spec
        self._action = action

    @property
    def parameters(self) -> dict[str, Any]:
        return self._action.parameters

    def bind(self, arguments: dict[str, Any], ctx: Context) -> dict[str, Any]:
        return self._spec.bind(self._action.name, arguments, ctx)

    async def approval_reason(self, arguments: dict[str, Any], ctx: Context) -> str | None:
        return await self._spec.approval_reason(self._action.name, arguments, ctx)

    async def invoke(self, arguments: dict[str, Any], ctx: Context) -> Response:
        response = await self._environments.act(self._spec, self._action.name, arguments, ctx)
        return response.model_copy(update={"type": ResponseType.ENVIRONMENT})
