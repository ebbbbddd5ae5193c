"""What is said about named tokens."""

from abc import ABC, abstractmethod

from agentevolver.capability import Role, User
from agentevolver.model import Usage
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
    held: bool = False
    """It came back with a backup, and is refused until `token.confirm`."""


class Person(Result):
    name: str
    role: Role
    has_token: bool
    """False for someone who writes from a chat app, or whose token was revoked."""
    connections: int
    """Open on this gateway now."""
    last_active_at: str | None
    """When they last used a session that still exists. What their schedules do is left out."""
    spent_today_usd: float
    """Since midnight UTC, as the cap counts it."""
    daily_cap_usd: float | None
    last_30_days: Usage


class People(Result):
    people: list[Person]
    """The last active first."""


class TokenList(Result):
    tokens: list[TokenEntry]


class Authenticator(ABC):
    """Says whose a token is that another system issued. The server's own tokens are tried first."""

    @abstractmethod
    async def authenticate(self, token: str) -> User | None:
        """Return its holder, or None unless it is valid. Raise if that cannot be found out."""
