"""What this module's commands answer. Clients import it, so it imports only data."""

from agentevolver.capability import Listing
from agentevolver.protocol import Result


class CapabilityPage(Result):
    capabilities: list[Listing]
    next_cursor: str | None
