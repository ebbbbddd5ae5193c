"""What this module's commands answer. Clients import it, so it imports only data."""

from agentevolver.protocol import Result

from .types import Waiting


class WaitingApprovals(Result):
    approvals: list[Waiting]
    """The oldest, as many as fit in a frame."""
