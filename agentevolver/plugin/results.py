"""What this module's commands answer. Clients import it, so it imports only data."""

from agentevolver.protocol import Result

from .types import PluginStatus


class PluginList(Result):
    plugins: list[PluginStatus]
