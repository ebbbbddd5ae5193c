"""Loading every module's built-ins, and running its `wiring.py`."""

from functools import cache
from types import ModuleType
from typing import Any, Literal, get_args

from agentevolver.capability import Manager
from agentevolver.discovery import ModuleError, import_parts, start_order

from .services import Services

Stage = Literal["wire_home", "wire", "wire_gateway", "wire_server"]
"""The functions that a `wiring.py` may have, in the order that they are called. See cookbook/module.md."""


async def wire_modules(stage: Stage, services: Services) -> None:
    """Call that function of every module which has it, in `depends_on` order."""
    for wiring in _wirings():
        if function := getattr(wiring, stage, None):
            await services.call(function)


def managers() -> list[Manager[Any]]:
    """Return the `MANAGERS` of every `wiring.py`: the families that built-ins and plugins add to."""
    return [manager for wiring in _wirings() for manager in getattr(wiring, "MANAGERS", ())]


def load_modules() -> None:
    """Declare every module's settings and events, and register what each `default/` exports."""
    list(import_parts("types", start_order()))
    for manager in managers():
        register_builtins(manager)


def register_builtins(manager: Manager[Any]) -> None:
    for _, builtins in import_parts("default", start_order()):
        manager.discover(builtins.__name__)


@cache
def _wirings() -> list[ModuleType]:
    stages = get_args(Stage)
    found = []
    for module, wiring in import_parts("wiring", start_order()):
        written = {name for name in vars(wiring) if name.startswith("wire")}
        if not written or not written <= set(stages):
            raise ModuleError(
                f"{module.name}/wiring.py defines {', '.join(sorted(written)) or 'nothing to call'}. "
                f"Its functions are named {', '.join(stages)}."
            )
        found.append(wiring)
    return found
