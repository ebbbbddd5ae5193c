"""Encrypting the secrets that a table has to hold, with a key that is kept among the saved secrets."""

import base64
import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agentevolver.config import Config
from agentevolver.store import Store

from .server import SECRETS_LOCK, writing_files

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

SEALING_KEY = "AGENTEVOLVER_SEALING_KEY"
_NONCE_BYTES = 12


@dataclass
class Sealer:
    """Encrypts a secret that cannot be hashed, because something is signed or checked with it."""

    config: Config
    store: Store

    async def seal(self, secret: str) -> str:
        """Return text that is safe in a table. The first call in a home makes the key."""
        nonce = os.urandom(_NONCE_BYTES)
        cipher = _cipher(self.config.secrets.get(SEALING_KEY) or await self._make_key())
        return base64.b64encode(nonce + cipher.encrypt(nonce, secret.encode(), None)).decode()

    def open(self, sealed: str) -> str | None:
        """Return the secret, or None if this home lacks the key that sealed it."""
        if (secret := self._open(sealed)) is not None:
            return secret
        self.config.reload()  # Another node may only just have made the key.
        return self._open(sealed)

    def _open(self, sealed: str) -> str | None:
        from cryptography.exceptions import InvalidTag

        if key := self.config.secrets.get(SEALING_KEY):
            with suppress(InvalidTag, ValueError):
                data = base64.b64decode(sealed)
                return _cipher(key).decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], None).decode()
        return None

    async def _make_key(self) -> str:
        secrets = self.config.secrets
        async with self.store.exclusive(SECRETS_LOCK):
            secrets.reload()
            if (key := secrets.get(SEALING_KEY)) is None:
                with writing_files():
                    secrets.set(SEALING_KEY, key := os.urandom(32).hex())
        return key


def _cipher(key: str) -> "AESGCM":
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    return AESGCM(hashlib.sha256(key.encode(errors="replace")).digest())
