"""Registering a plugin's definitions once, however many runtimes of this process load it."""

from dataclasses import dataclass
from typing import Any

from agentevolver.capability import Manager, Scope

from .types import Installer


@dataclass(slots=True)
class _Shared:
    name: str
    holders: int = 0


_shared: dict[tuple[str, str, int], _Shared] = {}


def registering(manager: Manager[Any]) -> Installer:
    """Return the installer for a family whose definitions a manager holds."""

    def install(item: Any, scope: Scope) -> None:
        key = (manager.kind, scope.name, id(item))
        if key not in _shared:
            _shared[key] = _Shared(manager.register(item, source=scope.name).name)
        shared = _shared[key]
        shared.holders += 1

        def release() -> None:
            shared.holders -= 1
            if not shared.holders:
                del _shared[key]
                manager.unregister(shared.name)

        scope.defer(f"{manager.kind} {shared.name}", release)

    return install
