"""What a runtime needs of its parts."""

from typing import Protocol


class Part(Protocol):
    """Something that owns tasks, processes or connections between `start` and `close`."""

    async def start(self) -> None: ...

    async def close(self) -> None: ...
