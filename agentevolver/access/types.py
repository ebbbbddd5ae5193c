"""What is said about named tokens."""

from agentevolver.capability import Role
from agentevolver.protocol import Result


class NewToken(Result):
    name: str
    role: Role
    token: str
    """Shown this once. Only its hash is stored."""


class TokenEntry(Result):
    name: str
    role: Role
    tenant: str
    created_at: str
    connections: int
    """Open on this gateway now."""


class TokenList(Result):
    tokens: list[TokenEntry]
