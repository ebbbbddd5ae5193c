"""What a plugin's author writes."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from agentevolver.capability import RegistrationError, Scope
from agentevolver.config import Section

from .settings import PluginSettings

API = 1
EVERY_PLUGIN = "*"

Installer = Callable[[Any, Scope], object]
"""Puts one thing that a plugin provides to use, and tells the scope how to take it out again."""


class PluginSwitches(Section):
    table = "plugins"
    holds_tables = True

    disabled: list[str] = Field(
        default_factory=list, description="Plugins that are not to be loaded. * is all."
    )

    def off_among(self, installed: Iterable[str]) -> set[str]:
        names = set(self.disabled)
        return names - {EVERY_PLUGIN} | set(installed) if EVERY_PLUGIN in names else names


@dataclass(frozen=True, slots=True, kw_only=True)
class Plugin:
    """What an `agentevolver.plugins` entry point names. The entry point's name is the plugin's."""

    description: str
    provides: Sequence[object]
    """Tools, agents, environments, providers, middleware, memory stores and channels; and, for a gateway,
    commands, routes, rate limiters and an authenticator, whose constructors are given services as `wire` is.
    """
    settings: type[PluginSettings] | None = None
    migrations: Path | None = None
    """A folder of SQL files, numbered from `0001_<what>.sql`."""
    wire: Callable[..., Awaitable[None]] | None = None
    """As a module's: each parameter is given the service that its annotation names."""
    api: int = 1
    """The version of this contract that it was written for."""


def check_contract(plugin: object) -> Plugin:
    """Return the plugin, or raise `RegistrationError` with the fix."""
    if not isinstance(plugin, Plugin):
        raise RegistrationError(
            f"Its entry point names a {type(plugin).__name__}. Point it at a `Plugin(…)`."
        )
    if plugin.api != API:
        raise RegistrationError(f"It is written for plugin API {plugin.api!r}, and this release has {API}.")
    if not isinstance(plugin.description, str) or not isinstance(plugin.provides, list | tuple):
        raise RegistrationError("Its `description` must be text, and its `provides` a list.")
    if plugin.settings is not None and PluginSettings not in getattr(plugin.settings, "__mro__", ()):
        raise RegistrationError("Its `settings` must be a class that derives from PluginSettings.")
    for item in plugin.provides:
        # Judged by ancestry, because the part that will take it may not have started yet.
        if not any(base.__module__.startswith("agentevolver.") for base in class_of(item).__mro__):
            raise RegistrationError(
                f"It provides {label(item)}, which is nothing that can be added. "
                "Derive it from one of agentevolver's base classes, or decorate it with @function_tool."
            )
    return plugin


def class_of(item: object) -> type:
    return item if isinstance(item, type) else type(item)


def label(item: object) -> str:
    """Return a capability's registered name, or else the name that the code gives the thing."""
    if field := getattr(class_of(item), "model_fields", {}).get("name"):
        return str(field.default)
    return str(getattr(item, "__name__", type(item).__name__))
