"""What this module's commands answer. Clients import it, so it imports only data."""

from agentevolver.protocol import Result

from .types import AllowedHost, Waiting


class AllowedHosts(Result):
    hosts: list[AllowedHost]


class ChangedHosts(Result):
    hosts: list[str]
    """Those that were given, as they are stored."""


class WaitingApprovals(Result):
    approvals: list[Waiting]
    """The oldest, as many as fit in a frame."""
