"""Installed packages that add to a runtime, and can be switched off whole."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .server import Plugins as Plugins
    from .settings import PluginSettings as PluginSettings
    from .sharing import registering as registering
    from .types import Plugin as Plugin
else:
    __getattr__ = lazy_exports(__name__)
