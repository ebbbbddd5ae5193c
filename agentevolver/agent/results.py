"""What this module's commands answer. Clients import it, so it imports only data."""

from agentevolver.capability import Listing
from agentevolver.protocol import Result


class UnreadableAgent(Result):
    path: str
    reason: str


class AgentList(Result):
    agents: list[Listing]
    problems: list[UnreadableAgent]
    """The files in the home's `agents/` that cannot be used. Only operators are shown them."""
    warnings: list[str]
    """About files that list a tool which does not exist. Only operators are shown them."""
