"""Named tokens."""

from typing import Annotated

from pydantic import Field

from agentevolver.capability import Role, User
from agentevolver.event import timestamp

from ..dispatch import Call, Commands, command
from ..types import Id, Params, Result, explained

# No colon, so that a name can never be that of a chat user, such as `telegram:42`.
_Name = Annotated[
    str,
    Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$"),
    explained("use 1 to 64 letters, digits and . _ @ -, beginning with a letter or a digit"),
]
_Tenant = Annotated[
    str, Field(pattern=r"^[A-Za-z0-9._-]{0,64}$"), explained("use at most 64 letters, digits and . _ -")
]


class TokenCreateParams(Params):
    name: _Name
    """The user whom it identifies. A new token under an old name gets that user's sessions."""
    role: Role = "user"
    tenant: _Tenant = ""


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


class TokenRevokeParams(Params):
    name: Id


class AccessCommands(Commands):
    @command(role="operator", changes=True, reveals=True)
    async def _command_token_create(self, params: TokenCreateParams, call: Call) -> NewToken:
        """Create a user, or another operator, with a token of their own."""
        token = await self.gateway.tokens.create(params.name, params.role, params.tenant)
        await self.runtime.sessions.reassign(User(params.name, params.role, params.tenant))
        return NewToken(name=params.name, role=params.role, token=token)

    @command(role="operator")
    async def _command_token_list(self, params: Params, call: Call) -> TokenList:
        """List the named tokens."""
        connected = [peer.user.name for peer in self.gateway.peers]
        entries = [
            TokenEntry(
                name=row["name"],
                role=row["role"],
                tenant=row["tenant"],
                created_at=timestamp(row["created_ms"]),
                connections=connected.count(row["name"]),
            )
            for row in await self.gateway.tokens.list()
        ]
        return TokenList(tokens=entries)

    @command(role="operator", changes=True)
    async def _command_token_revoke(self, params: TokenRevokeParams, call: Call) -> None:
        """Revoke a token, and close its open connections with code 4401. The user's sessions remain."""
        await self.gateway.tokens.revoke(params.name)
        await self.gateway.disconnect_revoked()
