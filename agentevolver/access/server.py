"""Named tokens, of which only a hash is stored."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from agentevolver.capability import OPERATOR, Conflict, NotFound, Role, Unavailable, User
from agentevolver.gateway import digest_of, new_token
from agentevolver.protocol import Unauthorized
from agentevolver.sandbox import Sandbox
from agentevolver.schedule import has_schedules
from agentevolver.session import bar, has_sessions, is_barred, unbar
from agentevolver.store import Row, Store, Transaction, now_ms

REVOKED_TOPIC = "tokens"
REVOCATION_POLL_S = 5


async def revoke_token(store: Store, name: str, *, signed_in: bool = False) -> None:
    """Delete a token. The same commit bars its holder's tasks, so no crash lets one of them go on.

    Someone whom another system vouches for, such as `oidc:kim`, has no token here and is only barred.
    They must be `signed_in` or own something, so that a mistyped name is not taken for a success.
    """

    def delete(tx: Transaction) -> None:
        if _is_external(name):
            if not (signed_in or is_barred(tx, name) or has_sessions(tx, name) or has_schedules(tx, name)):
                raise NotFound(f"Nobody named {name!r} is signed in, or has a session or a schedule.")
        elif not tx.execute("DELETE FROM tokens WHERE name = ?", (name,)):
            raise NotFound(f"There is no token named {name!r}.")
        bar(tx, name)
        tx.notify(REVOKED_TOPIC)

    await store.write(delete)


def _is_external(name: str) -> bool:
    return ":" in name


async def stop_revoked_jobs(store: Store, sandbox: Sandbox) -> None:
    """Stop the jobs on this node that revoked people started, in anyone's session."""
    for name in sandbox.jobs.starters():
        if await store.read(partial(is_barred, name=name)):
            await sandbox.jobs.stop_started_by(name)


class NamedTokens:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def holder(self, token: str) -> User | None:
        sql = "SELECT name, role, tenant, held FROM tokens WHERE digest = ?"
        row = await self._store.one(sql, (digest_of(token),))
        if row and row["held"]:
            raise Unauthorized(
                "This server was restored from a backup. Ask an operator to confirm your token."
            )
        return None if row is None else User(row["name"], row["role"], row["tenant"])

    async def holders(self) -> list[User]:
        return [User(row["name"], row["role"], row["tenant"]) for row in await self.list()]

    async def digests(self) -> set[str]:
        return {row["digest"] for row in await self._store.all("SELECT digest FROM tokens")}

    async def create(self, name: str, role: Role, tenant: str, objection: Conflict | None = None) -> str:
        """Return a new token. `objection` is raised instead, unless the name is refused for being taken."""
        token = new_token()

        def insert(tx: Transaction) -> None:
            if name == OPERATOR.name or not tx.execute(
                "INSERT INTO tokens (name, role, tenant, digest, created_ms) VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT DO NOTHING",
                (name, role, tenant, digest_of(token), now_ms()),
            ):
                raise Conflict(f"There is already a token named {name!r}. Revoke it, or choose another name.")
            if objection:
                raise objection
            unbar(tx, name)

        await self._store.write(insert)
        return token

    async def list(self) -> list[Row]:
        return await self._store.all("SELECT name, role, tenant, created_ms, held FROM tokens ORDER BY name")

    async def confirm(self, name: str) -> None:
        if _is_external(name) and await self._store.read(partial(is_barred, name=name)):
            await self._store.write(partial(unbar, name=name))
        elif not await self._store.execute("UPDATE tokens SET held = 0 WHERE name = ?", (name,)):
            raise NotFound(f"There is no token named {name!r}.")

    async def follow_revocations(self, act: Callable[[], Awaitable[None]]) -> None:
        """Act on what other gateways revoke. Their notices can be lost, so it also looks for itself."""
        noticed = asyncio.Event()
        self._store.listen(lambda topic: noticed.set() if topic == REVOKED_TOPIC else None)
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(REVOCATION_POLL_S):
                    await noticed.wait()
            noticed.clear()
            with suppress(Unavailable):
                await act()
