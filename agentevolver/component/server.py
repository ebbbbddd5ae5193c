"""`Components`: the transactions in which components change, and a cache of their versions."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from agentevolver.store import Store, Transaction

from .case_files import CaseFiles
from .tables.versions import load_version
from .types import Key, Version

T = TypeVar("T")

CACHED_VERSIONS = 256


class Components:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.files = CaseFiles(store)
        self._versions: dict[str, Version] = {}

    async def change(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` in one transaction, with no other change to any component beside it."""

        def locked(tx: Transaction) -> T:
            tx.lock("components")
            return work(tx)

        return await self.store.write(locked)

    async def version(self, key: Key, digest: str) -> Version:
        version = self._versions.pop(digest, None)
        if version is None or version.key != key:
            version = await self.store.read(partial(load_version, key=key, digest=digest))
        self._versions[digest] = version
        if len(self._versions) > CACHED_VERSIONS:
            del self._versions[next(iter(self._versions))]
        return version
