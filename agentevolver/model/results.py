"""What this module's commands answer. Clients import it, so it imports only data."""

from agentevolver.protocol import Result

from .types import ProviderInfo


class ProviderList(Result):
    model: str
    """The default model."""
    configured: bool
    """Whether its provider has what it needs."""
    providers: list[ProviderInfo]
