"""Named tokens, and the people who use a server."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from agentevolver.capability import OPERATOR, Conflict, Contexts, Role, User
from agentevolver.event import timestamp
from agentevolver.gateway import Gateway
from agentevolver.memory import Memories, MemoryFilter
from agentevolver.meter import Meter, Selection, Spent, spent_by
from agentevolver.protocol import Call, Commands, Id, Params, command, explained
from agentevolver.sandbox import Sandbox
from agentevolver.session import Sessions, Tasks, is_barred
from agentevolver.store import Store, now_ms

from .authenticators import Authenticators
from .server import NamedTokens, revoke_token, stop_revoked_jobs
from .types import NewToken, People, Person, TokenEntry, TokenList

MAX_PEOPLE = 2000
DAY_MS = 86_400_000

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
    """The user whom it identifies."""
    role: Role = "user"
    tenant: _Tenant = ""
    inherit: bool = True
    """Whether a name that has been used before may be given again, with its sessions and memory.

    If false, such a name is refused with `conflict` and `details.inherits`, so that you can ask first.
    """


class TokenRevokeParams(Params):
    name: Id


class TokenConfirmParams(Params):
    name: Id


@dataclass
class AccessCommands(Commands):
    gateway: Gateway
    store: Store
    contexts: Contexts
    sandbox: Sandbox
    sessions: Sessions
    tasks: Tasks
    memories: Memories
    meter: Meter
    tokens: NamedTokens
    authenticators: Authenticators

    @command(role="operator", changes=True, reveals=True)
    async def _command_token_create(self, params: TokenCreateParams, call: Call) -> NewToken:
        """Create a user, or another operator, with a token of their own."""
        objection = None if params.inherit else await self._used_before(params.name, call.user)
        token = await self.tokens.create(params.name, params.role, params.tenant, objection)
        await self.sessions.reassign(User(params.name, params.role, params.tenant))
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
                held=bool(row["held"]),
            )
            for row in await self.tokens.list()
        ]
        return TokenList(tokens=entries)

    @command(role="operator", changes=True)
    async def _command_token_revoke(self, params: TokenRevokeParams, call: Call) -> None:
        """Revoke a token, close its connections with code 4401, and end its user's tasks and jobs.

        The response comes once they have stopped. The user's sessions and memory remain.
        A plugin's user, such as `oidc:kim`, is refused with any token until `token.confirm`.
        """
        signed_in = any(each.name == params.name for each in await self.authenticators.holders())
        await revoke_token(self.store, params.name, signed_in=signed_in)
        await self.gateway.disconnect_revoked()
        try:
            await self.tasks.stop_user(params.name, self.sessions)
        finally:
            await stop_revoked_jobs(self.store, self.sandbox)

    @command(role="operator")
    async def _command_user_list(self, params: Params, call: Call) -> People:
        """List up to 2,000 who have a token or a session, with their role, last activity and spending."""
        holders = {OPERATOR.name: OPERATOR.role} | {
            row["name"]: row["role"] for row in await self.tokens.list()
        }
        owners = await self.sessions.overview.owners(MAX_PEOPLE)
        active = {name: timestamp(used_ms) for name, _, used_ms in owners}
        roles = {name: role for name, role, _ in owners} | holders
        connected = [peer.user.name for peer in self.gateway.peers]
        midnight_ms = now_ms() // DAY_MS * DAY_MS
        today, month = await self.store.read(
            lambda tx: [spent_by(tx, "owner", Selection(midnight_ms - days * DAY_MS)) for days in (0, 29)]
        )
        people = [
            Person(
                name=name,
                role=role,
                has_token=name in holders,
                connections=connected.count(name),
                last_active_at=active.get(name),
                spent_today_usd=today.get(name, Spent()).usage.cost_usd or 0.0,
                daily_cap_usd=self.meter.cap_usd(User(name, role)),
                last_30_days=month.get(name, Spent()).usage,
            )
            for name, role in roles.items()
        ]
        return People(people=people[:MAX_PEOPLE])

    @command(role="operator", changes=True, repeatable=True)
    async def _command_token_confirm(self, params: TokenConfirmParams, call: Call) -> None:
        """Let in again a token that is on hold since a restore, or a plugin's user who was revoked."""
        await self.tokens.confirm(params.name)

    async def _used_before(self, name: str, asker: User) -> Conflict | None:
        sessions = len(await self.sessions.owned_by(name))
        async with self.contexts.for_work(asker) as ctx:
            memories = len(await self.memories.scopes(MemoryFilter(user=name), ctx))
        if not (sessions or memories or await self.store.read(lambda tx: is_barred(tx, name))):
            return None
        return Conflict(
            f"The name {name} has been used before. Whoever holds the new token becomes that user, with "
            f"their {sessions} session{'s' * (sessions != 1)} and "
            f"{memories} {'memory' if memories == 1 else 'memories'}.",
            inherits={"sessions": sessions, "memories": memories},
        )
