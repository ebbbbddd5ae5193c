"""What a runtime needs of its parts, and the lists that they add themselves to."""

from typing import Any, Protocol

from agentevolver.capability import Catalogue


class Startable(Protocol):
    """Something that owns tasks, processes or connections between `start` and `close`."""

    async def start(self) -> None: ...

    async def close(self) -> None: ...


class Catalogues(list[Catalogue[Any]]):
    """The catalogues that `capability.list` reads."""


class RuntimeInfo(dict[str, str]):
    """Facts about this runtime, such as its `sandbox` level, for modules that cannot import their source."""
