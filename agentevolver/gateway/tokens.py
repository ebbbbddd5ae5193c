"""Who holds which token."""

import hashlib
import secrets
from pathlib import Path

from agentevolver.capability import OPERATOR, Conflict, NotFound, Role, User
from agentevolver.config import TOKEN_PREFIX, Config, decode_text, write_private
from agentevolver.session import bar, unbar
from agentevolver.store import Row, Store, Transaction, now_ms

from .types import Unauthorized

REVOKED_TOPIC = "tokens"
TOKEN_FILE = "token"


def new_token() -> str:
    return TOKEN_PREFIX + secrets.token_hex(24)


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _kept_token(path: Path) -> str:
    token = decode_text(path.read_bytes()).strip() if path.exists() else ""
    if not token:
        token = new_token()
        write_private(path, token + "\n")
    return token


async def revoke_token(store: Store, name: str) -> None:
    """Delete a token. The same commit bars its holder's tasks, so no crash lets one of them go on."""

    def delete(tx: Transaction) -> None:
        if not tx.execute("DELETE FROM tokens WHERE name = ?", (name,)):
            raise NotFound(f"There is no token named {name!r}.")
        bar(tx, name)
        tx.notify(REVOKED_TOPIC)

    await store.write(delete)


class Tokens:
    """The operator's own token, and named ones of which only a hash is stored."""

    def __init__(self, store: Store, config: Config) -> None:
        self._store = store
        self.operator = (config.settings.gateway_token or "").strip() or _kept_token(config.home / TOKEN_FILE)
        self.local = new_token()
        """An operator's token for this run only, by which commands on this machine get in."""
        config.redactor.add(self.operator)
        self._built_in = {digest_of(self.operator), digest_of(self.local)}

    async def authenticate(self, token: str | None) -> User:
        """Return the token's holder, or raise `Unauthorized`."""
        # Hashes are compared, so the time that it takes says nothing about a token.
        digest = digest_of(token or "")
        if digest in self._built_in:
            return OPERATOR
        row = await self._store.one("SELECT name, role, tenant FROM tokens WHERE digest = ?", (digest,))
        if row is None:
            raise Unauthorized("Give a valid token, as `Authorization: Bearer …` or `?token=…`.")
        return User(row["name"], row["role"], row["tenant"])

    async def valid_digests(self) -> set[str]:
        return self._built_in | {row["digest"] for row in await self._store.all("SELECT digest FROM tokens")}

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
        return await self._store.all("SELECT name, role, tenant, created_ms FROM tokens ORDER BY name")
