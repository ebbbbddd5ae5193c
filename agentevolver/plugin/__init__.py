"""Installed packages that add to a runtime, and can be switched off whole."""

from .server import Plugins
from .sharing import registering
from .types import Plugin, PluginStatus

__all__ = ["Plugin", "PluginStatus", "Plugins", "registering"]
