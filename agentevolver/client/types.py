"""What a client needs of a connection."""

from typing import Protocol


class Link(Protocol):
    """`ConnectionError` means that another try may work. An `AgentEvolverError` means that it will not."""

    async def send(self, frame: bytes) -> None: ...

    async def receive(self) -> bytes: ...

    async def close(self) -> None: ...
