"""Letting in people whose tokens another system has issued."""

import asyncio
import logging
import re
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn, get_args

from agentevolver.capability import Role, Scope, Unavailable, User
from agentevolver.config import REDACTED, TOKEN_PREFIX
from agentevolver.gateway import Gateway, digest_of
from agentevolver.protocol import CLOSE_REVOKED, Unauthorized
from agentevolver.session import Sessions, barred_users, is_barred
from agentevolver.store import Store

from .types import Authenticator

logger = logging.getLogger(__name__)

ANSWER_TIMEOUT_S = 10
RECHECK_S = 30.0


@dataclass(frozen=True, slots=True)
class _Accepted:
    token: str
    user: User
    by: str
    time_s: float


class Authenticators:
    """A token is let in only while an authenticator says whose it is. One that fails lets nobody in."""

    def __init__(self, gateway: Gateway, sessions: Sessions, store: Store) -> None:
        self._store = store
        self._gateway = gateway
        self._sessions = sessions
        self._by_name: dict[str, Authenticator] = {}
        self._accepted: dict[str, _Accepted] = {}

    def add(self, authenticator: Authenticator, scope: Scope) -> None:
        """Ask it until `scope` closes. Its users' names begin with the scope's, as in `oidc:kim`."""
        name = scope.name.rpartition(":")[2]
        if self._by_name.setdefault(name, authenticator) is not authenticator:
            raise ValueError("A plugin may have only one authenticator.")

        def remove() -> None:
            del self._by_name[name]
            for digest in [digest for digest, each in self._accepted.items() if each.by == name]:
                self._forget(digest)

        scope.defer(f"authenticator {name}", remove)

    async def holder(self, token: str) -> User | None:
        if token.startswith(TOKEN_PREFIX):
            return None  # One of ours that is mistyped or revoked is not for another system to see.
        outage = None
        for name in sorted(self._by_name):
            try:
                user = await self._ask(name, token)
            except Unavailable as error:
                outage = error
                continue
            if user:
                known = self._accepted.get(digest := digest_of(token))
                if known is None or known.user != user:
                    await self._sessions.reassign(user)
                    self._forget(digest)
                self._accepted[digest] = _Accepted(token, user, name, time.monotonic())
                # Last, so that a revocation which came during the steps above is seen.
                if await self._store.read(partial(is_barred, name=user.name)):
                    raise Unauthorized(f"An operator has revoked the access of {user.name}.")
                return user
        if outage:
            raise outage
        return None

    async def holders(self) -> list[User]:
        return [*{each.user.name: each.user for each in (await self._unrevoked()).values()}.values()]

    async def digests(self) -> set[str]:
        return set(await self._unrevoked())

    async def _unrevoked(self) -> dict[str, _Accepted]:
        barred = set(await self._store.read(barred_users)) if self._accepted else set()
        return {digest: each for digest, each in self._accepted.items() if each.user.name not in barred}

    async def keep_checking(self) -> NoReturn:
        """A connection outlasts its token, so each one's is asked about again."""
        while True:
            await asyncio.sleep(RECHECK_S)
            await self.check_again()

    async def check_again(self) -> None:
        connected = {peer.token_digest for peer in self._gateway.peers}

        async def check(digest: str, accepted: _Accepted) -> None:
            if digest not in connected:
                if time.monotonic() - accepted.time_s > RECHECK_S:  # Or it may be about to connect.
                    self._forget(digest)
                return
            with suppress(Unavailable):
                is_valid = await self._ask(accepted.by, accepted.token) == accepted.user
                if is_valid and not await self._store.read(partial(is_barred, name=accepted.user.name)):
                    return
            self._forget(digest)

        await asyncio.gather(*(check(*each) for each in self._accepted.copy().items()))

    def _forget(self, digest: str) -> None:
        if self._accepted.pop(digest, None):
            for peer in [each for each in self._gateway.peers if each.token_digest == digest]:
                peer.disconnect(CLOSE_REVOKED, "The token is no longer accepted.")

    async def _ask(self, name: str, token: str) -> User | None:
        if (authenticator := self._by_name.get(name)) is None:
            return None
        try:
            async with asyncio.timeout(ANSWER_TIMEOUT_S):
                user = await authenticator.authenticate(token)
            if user is None or self._by_name.get(name) is not authenticator:
                return None
            _check_shape(user)
        except (Exception, SystemExit):
            logger.error(
                "The authenticator %s failed. %s", name, traceback.format_exc().replace(token, REDACTED)
            )
            raise Unavailable("The token could not be checked. The server's log says why.") from None
        return replace(user, name=f"{name}:{user.name}")


def _check_shape(user: object) -> None:
    if not (
        isinstance(user, User)
        and re.fullmatch(r"\S{1,255}", user.name)
        and user.name.isprintable()
        and user.role in get_args(Role)
        and re.fullmatch(r"[A-Za-z0-9._-]{0,64}", user.tenant)
    ):
        raise TypeError(
            "It must return None, or a User whose name has no spaces, whose role is user or operator, "
            "and whose tenant has at most 64 letters, digits and . _ -"
        )
