"""Finding the built-ins, so that a new capability is a new file and nothing else changes."""

from pathlib import Path
from typing import Any

from agentevolver.capability import Manager

PACKAGE = Path(__file__).parents[1]


def discover_builtins(*managers: Manager[Any]) -> None:
    """Have each manager register what every `<module>/default/` exports of its family."""
    for folder in sorted(PACKAGE.glob("*/default/__init__.py")):
        for manager in managers:
            manager.discover(f"{PACKAGE.name}.{folder.parents[1].name}.default")
