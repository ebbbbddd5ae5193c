"""Pages in Redis: for each scope a list of revisions, newest first."""

import json
import math
from dataclasses import astuple
from datetime import datetime
from urllib.parse import quote, unquote

from redis import RedisError
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from ..types import MemoryFilter, MemoryScope
from .base import MAX_REVISIONS, TIMEOUT_S, Revision, Storage, reporting

_PREFIX = "agentevolver:memory:"
# A revision is a JSON array that begins with its number.
_APPEND = """
local key, revision, previous, last_index, expires = KEYS[1], unpack(ARGV)
if string.match(redis.call('LINDEX', key, 0) or '[0', '%d+') ~= previous then return 0 end
redis.call('LPUSH', key, revision)
redis.call('LTRIM', key, 0, last_index)
if expires == '' then redis.call('PERSIST', key) else redis.call('EXPIREAT', key, expires) end
return 1
"""


class RedisStorage(Storage):
    def __init__(self, url: str) -> None:
        pool = BlockingConnectionPool.from_url(
            url,
            decode_responses=True,
            timeout=TIMEOUT_S,
            socket_timeout=TIMEOUT_S,
            socket_connect_timeout=TIMEOUT_S,
            retry=Retry(NoBackoff(), 1),  # A pooled connection may be from before the server restarted.
        )
        try:
            # This does not connect, but finds an option that does not exist.
            pool.connection_class(**pool.connection_kwargs)
        except TypeError as error:
            raise ValueError from error
        self._redis = Redis.from_pool(pool)
        self._append = self._redis.register_script(_APPEND)

    async def read(self, scope: MemoryScope, count: int) -> list[Revision]:
        with reporting("Redis", RedisError):
            entries = await self._redis.lrange(_key(scope), 0, count - 1)
        return [Revision(*json.loads(each)) for each in entries]

    async def append(self, scope: MemoryScope, revision: Revision, expires: datetime | None) -> bool:
        deadline = math.ceil(expires.timestamp()) if expires else ""
        values = (json.dumps(astuple(revision)), revision.number - 1, MAX_REVISIONS - 1, deadline)
        with reporting("Redis", RedisError):
            return bool(await self._append([_key(scope)], values))

    async def scopes(self, among: MemoryFilter) -> list[MemoryScope]:
        with reporting("Redis", RedisError):
            keys = {key async for key in self._redis.scan_iter(_key(among), count=1000)}
        return [MemoryScope(*map(unquote, key.removeprefix(_PREFIX).split(":"))) for key in keys]

    async def clear(self, among: MemoryFilter) -> None:
        if keys := [*map(_key, await self.scopes(among))]:
            with reporting("Redis", RedisError):
                await self._redis.delete(*keys)

    async def close(self) -> None:
        await self._redis.aclose()


def _key(fields: MemoryScope | MemoryFilter) -> str:
    """Return a scope's key, or a filter's pattern. Quoting leaves no colon or wildcard in a field."""
    return _PREFIX + ":".join("*" if each is None else quote(each, safe="") for each in astuple(fields))
