"""Pages in MongoDB: for each scope one document, which holds its revisions, newest first."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from pymongo import AsyncMongoClient, IndexModel
from pymongo.errors import DuplicateKeyError, PyMongoError

from ..types import MemoryFilter, MemoryScope
from .base import MAX_REVISIONS, TIMEOUT_S, Revision, Storage, reporting

_INDEXES = [IndexModel("expires", expireAfterSeconds=0), IndexModel(["_id.tenant", "_id.user"])]


class MongoStorage(Storage):
    def __init__(self, url: str) -> None:
        try:
            self._client = AsyncMongoClient[dict[str, Any]](url, timeoutMS=2 * TIMEOUT_S * 1000)
            self._pages = self._client.get_default_database("agentevolver")["agentevolver_memory"]
        except PyMongoError as error:
            raise ValueError from error

    async def read(self, scope: MemoryScope, count: int) -> list[Revision]:
        with reporting("MongoDB", PyMongoError):
            page = await self._pages.find_one({"_id": asdict(scope)}, {"revisions": {"$slice": count}})
        return [Revision(**each) for each in page["revisions"]] if page else []

    async def append(self, scope: MemoryScope, revision: Revision, expires: datetime | None) -> bool:
        is_first = revision.number == 1
        change = {
            "$set": {"latest": revision.number, "expires": expires},
            "$push": {"revisions": {"$each": [asdict(revision)], "$position": 0, "$slice": MAX_REVISIONS}},
        }
        with reporting("MongoDB", PyMongoError):
            if is_first:
                await self._pages.create_indexes(_INDEXES)
            try:
                result = await self._pages.update_one(
                    {"_id": asdict(scope), "latest": revision.number - 1}, change, upsert=is_first
                )
            except DuplicateKeyError:
                return False
        return is_first or result.matched_count == 1

    async def scopes(self, among: MemoryFilter) -> list[MemoryScope]:
        with reporting("MongoDB", PyMongoError):
            return [MemoryScope(**page["_id"]) async for page in self._pages.find(_matching(among), ["_id"])]

    async def clear(self, among: MemoryFilter) -> None:
        with reporting("MongoDB", PyMongoError):
            await self._pages.delete_many(_matching(among))

    async def close(self) -> None:
        await self._client.close()


def _matching(among: MemoryFilter) -> dict[str, str]:
    return {f"_id.{field}": value for field, value in asdict(among).items() if value is not None}
