"""Who holds which token."""

import hashlib
import secrets
from pathlib import Path
from typing import Protocol

from agentevolver.capability import OPERATOR, User
from agentevolver.config import TOKEN_PREFIX, Config, decode_text, write_private
from agentevolver.protocol import Unauthorized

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


class TokenSource(Protocol):
    """Knows other people's tokens."""

    async def holder(self, token: str) -> User | None: ...

    async def holders(self) -> list[User]: ...

    async def digests(self) -> set[str]: ...


class Tokens:
    """The operator's own tokens, and the sources of everyone else's."""

    def __init__(self, config: Config) -> None:
        self.sources: list[TokenSource] = []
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
        for source in self.sources:
            if token and (user := await source.holder(token)):
                return user
        raise Unauthorized("Give a valid token, as `Authorization: Bearer …` or `?token=…`.")

    async def holders(self) -> list[User]:
        return [OPERATOR, *[user for source in self.sources for user in await source.holders()]]

    async def valid_digests(self) -> set[str]:
        return self._built_in.union(*[await source.digests() for source in self.sources])
