"""Running a command once, however often it is sent."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from pydantic import BaseModel

from agentevolver.capability import AgentEvolverError, Conflict, InvalidRequest, Unavailable, User
from agentevolver.event import stream_exists
from agentevolver.protocol import Command
from agentevolver.store import Outage, Row, Store, Transaction, now_ms

from .wire import AnswerTooLarge

MAX_KEY_CHARS = 256
KEPT_FOR_MS = 24 * 60 * 60 * 1000
OTHER_GATEWAY_WAIT_S = 30
"""How long a resend waits for the first attempt, where another gateway may still be running it."""

_FIND = "SELECT fingerprint, result FROM receipts WHERE id = ?"
_WITHHELD = ""

Encode = Callable[[BaseModel], bytes]


def scoped_key(user: User, method: str, key: object) -> str:
    """Return what a key is stored as. Being a hash, it can hold nothing that a client chose."""
    if not (isinstance(key, str) and 0 < len(key) <= MAX_KEY_CHARS):
        raise InvalidRequest(f"idempotency_key: give a string of 1 to {MAX_KEY_CHARS} characters.")
    return _digest([user.tenant, user.name, method, key])


class _Taken(Exception):
    """The key has a receipt already."""

    def __init__(self, row: Row) -> None:
        self.row = row


class KeyClaim:
    """One attempt's hold on its key: the `Receipt` that its command is given."""

    def __init__(self, store: Store, key: str, params: dict[str, Any], encode: Encode) -> None:
        self.fingerprint = _digest([key, params])
        self.claimed = False
        self.settled = False
        self._store = store
        self._key = key
        self._encode = encode
        self._session_id = params.get("session_id")

    async def claim(self) -> None:
        """Record that the command has begun, so that a resend after a crash will not run it again."""
        if not self.claimed and (earlier := await self._store.write(self._claim)):
            raise _Taken(earlier)
        self.claimed = True

    def settling(self, result: BaseModel) -> Callable[[Transaction], None]:
        return self.keeping(self._encode(result))

    def keeping(self, result: bytes, *, withheld: bool = False) -> Callable[[Transaction], None]:
        """Return the write that keeps an answer."""
        kept = _WITHHELD if withheld else result.decode()
        named = json.loads(result).get("session_id") or self._session_id
        session_id = None if named is None else str(named)

        def settle(tx: Transaction) -> None:
            tx.execute(
                "INSERT INTO receipts (id, fingerprint, created_ms, result, stream) "
                "VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET result = excluded.result, stream = excluded.stream",
                (
                    self._key,
                    self.fingerprint,
                    now_ms(),
                    kept,
                    session_id if stream_exists(tx, session_id) else None,
                ),
            )
            tx.execute("DELETE FROM receipts WHERE created_ms < ?", (now_ms() - KEPT_FOR_MS,))
            tx.after_commit(lambda: setattr(self, "settled", True))

        return settle

    def _claim(self, tx: Transaction) -> Row | None:
        claimed = tx.execute(
            "INSERT INTO receipts (id, fingerprint, created_ms) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            (self._key, self.fingerprint, now_ms()),
        )
        return None if claimed else tx.one(_FIND, (self._key,))


class Receipts:
    """The answer to each keyed command of the last day. A refusal is not kept, so it can be retried."""

    def __init__(self, store: Store, encode: Encode) -> None:
        self._store = store
        self._encode = encode
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def once(
        self, key: str, command: Command, params: dict[str, Any], run: Callable[[KeyClaim], Awaitable[bytes]]
    ) -> bytes:
        """Return the first answer given under `key`, calling `run` for it if there is none."""
        receipt = KeyClaim(self._store, key, params, self._encode)
        async with self._turns.setdefault(key, asyncio.Lock()):
            try:
                if not command.repeatable:
                    await receipt.claim()
                elif earlier := await self._store.lookup(_FIND, (key,)):
                    raise _Taken(earlier)
                result = await run(receipt)
            except _Taken as taken:
                return await self._replay(key, receipt.fingerprint, taken.row)
            except AgentEvolverError as error:
                # Only a refusal gives the key back. Any other failure may have come halfway.
                if receipt.claimed and not isinstance(error, AnswerTooLarge | Outage):
                    with suppress(Unavailable):
                        await self._store.execute("DELETE FROM receipts WHERE id = ?", (key,))
                raise
            if not receipt.settled:
                # The work is done, so a full disk must not turn its answer into an error.
                with suppress(Unavailable):
                    await self._store.write(receipt.keeping(result, withheld=command.reveals))
            return result

    async def _replay(self, key: str, fingerprint: str, row: Row) -> bytes:
        if row["fingerprint"] != fingerprint:
            raise Conflict("This idempotency_key was used with other parameters. Give each command its own.")
        result: str | None = row["result"]
        if poll_s := self._store.poll_s:
            with suppress(TimeoutError):
                async with asyncio.timeout(OTHER_GATEWAY_WAIT_S):
                    while result is None:
                        await asyncio.sleep(poll_s)
                        if (latest := await self._store.one(_FIND, (key,))) is None:
                            raise Unavailable("The first attempt was refused. Send the command again.")
                        result = latest["result"]
        if result is None:
            raise Conflict(
                "This command began, but its outcome is unknown. Check its effect "
                "before you run it again. A program must then give a new idempotency_key.",
                outcome="unknown",
            )
        if result == _WITHHELD:
            raise Conflict("This command has already run, and its answer is given only once.", outcome="done")
        return result.encode()


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()
