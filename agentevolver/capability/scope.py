"""Remembering what one contributor added, so that all of it can be removed."""

import inspect
from collections.abc import Callable

from .server import C, Manager


class Scope:
    """The registrations of one plugin, MCP server or runtime."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._undo: list[tuple[str, Callable[[], object]]] = []

    def register(self, manager: Manager[C], capability: C | type[C]) -> C:
        item = manager.register(capability, source=self.name)
        self.defer(f"{manager.kind} {item.name}", lambda: manager.unregister(item.name))
        return item

    def defer(self, label: str, undo: Callable[[], object]) -> None:
        """Have `close` call `undo`, and await what it returns if that can be awaited."""
        self._undo.append((label, undo))

    async def close(self) -> dict[str, Exception]:
        """Undo everything, newest first and past failures. Return what is left, with the reasons."""
        left: dict[str, Exception] = {}
        while self._undo:
            label, undo = self._undo.pop()
            try:
                outcome = undo()
                if inspect.isawaitable(outcome):
                    await outcome
            except Exception as error:
                left[label] = error
        return left
