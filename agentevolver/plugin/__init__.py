"""Installed packages that add to a runtime, and can be switched off whole."""

from .server import Plugins
from .sharing import registering
from .types import Plugin, PluginSettings, PluginStatus

__all__ = ["Plugin", "PluginSettings", "PluginStatus", "Plugins", "registering"]
