"""What this module's commands answer. Clients import it, so it imports only data."""

from typing import Literal

from agentevolver.protocol import Result


class PluginStatus(Result):
    """One installed plugin."""

    name: str
    package: str
    version: str
    state: Literal["on", "off", "failed"]
    description: str
    provides: list[str]
    """What is in use, such as `Tool weather`."""
    error: str | None
    """Why it did not load, or what could not be removed."""


class PluginList(Result):
    plugins: list[PluginStatus]
