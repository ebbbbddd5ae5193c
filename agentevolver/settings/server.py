"""Changing `config.toml`, and remembering each state that it has been in."""

import asyncio
import errno
import logging
import tomllib
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Collection, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, contextmanager
from typing import Any

from agentevolver.capability import Conflict, NotFound, Unavailable, compute_in_thread
from agentevolver.config import (
    Config,
    assign,
    hide_passwords,
    restore,
    restore_table,
    split_key,
    table_in,
    without_secrets,
)
from agentevolver.event import timestamp
from agentevolver.sandbox import Sandbox
from agentevolver.store import Store, Transaction, now_ms

from .starting import check_next_start
from .types import ConfigChange, ConfigHistory, ConfigSnapshot

logger = logging.getLogger(__name__)

MAX_PAGE_CHARS = 200_000
BATCH_ROWS = 100
BY_HAND = "file"
"""The author of an edit that was made to the file itself."""
SECRETS_LOCK = "secrets.json"
"""The store's lock for editing the secrets, since the file's own lock does not reach other machines."""


class ConfigVersions:
    """Every write appends a snapshot, a rollback included. No snapshot holds a secret."""

    def __init__(self, store: Store, config: Config, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._store = store
        self._config = config
        self._edit_lock = asyncio.Lock()
        self._noting: set[asyncio.Task[None]] = set()
        self._stop_listening: Callable[[], None] | None = None

    async def start(self) -> None:
        self._stop_listening = self._config.on_change(self._on_change)
        await self._note_edit()

    async def close(self) -> None:
        if self._stop_listening:
            self._stop_listening()
            self._stop_listening = None
        await asyncio.gather(*self._noting)

    async def set(self, key: str, value: Any, author: str) -> int:
        """Set a key, or remove it if `value` is None, and return the new snapshot's version."""
        return await self.set_all({key: value}, author)

    async def set_all(self, values: Mapping[str, Any], author: str, seen: int | None = None) -> int:
        """Change keys in one step, unless one of them has changed since the version `seen`."""
        reason = ", ".join(f"{'unset' if value is None else 'set'} {key}" for key, value in values.items())
        async with self._editing():
            await self.refuse_if_changed(seen, values)
            return await self._write(await compute_in_thread(assign, self._config, values), author, reason)

    async def roll_back(self, version: int, author: str, seen: int | None = None, table: str = "") -> int:
        """Restore the file as it was, or only one of its tables."""
        config, content = self._config, await self._content(version)
        async with self._editing():
            await self.refuse_if_changed(seen, [table])
            text = restore_table(config, table, content) if table else restore(config, content)
            return await self._write(text, author, f"restore {version}" + f" of {table}" * bool(table))

    async def latest(self) -> int:
        """Return the version in force, once any edit by hand that has been noticed is in the history."""
        if self._noting:
            await asyncio.wait(self._noting)
        row = await self._store.one("SELECT MAX(version) AS version FROM config_snapshots")
        return int(row["version"] or 0) if row else 0

    async def refuse_if_changed(self, seen: int | None, keys: Collection[str]) -> None:
        """Raise `Conflict` if one of these keys has changed since that version. An empty key is the file."""
        if seen is None:
            return
        then, now = tomllib.loads(await self._content(seen)), tomllib.loads(without_secrets(self._config))
        for key in keys:
            if value_at(then, key) != value_at(now, key):
                raise Conflict(f"{key or 'config.toml'} has changed since you read it, so nothing was saved.")

    async def history(self, before_version: int, limit: int, table: str = "") -> ConfigHistory:
        """Return older snapshots, newest first. Given a table, only those that changed it, cut down to it."""
        page: list[ConfigSnapshot] = []
        snapshots = self._snapshots(before_version, table)
        async with aclosing(_changes(snapshots) if table else snapshots) as wanted:
            async for snapshot in wanted:
                if len(page) == limit or sum(len(each.content) for each in page) > MAX_PAGE_CHARS:
                    return ConfigHistory(snapshots=page, has_more=True)
                page.append(snapshot)
        return ConfigHistory(snapshots=page, has_more=False)

    def describe_change(self, version: int, *keys: str) -> ConfigChange:
        settings = self._config.describe()
        return ConfigChange(
            version=version,
            restart_required=[each.key for each in settings if each.restart_required],
            overridden=[
                each.key
                for each in settings
                if each.key in keys and each.source not in ("config.toml", "default")
            ],
        )

    async def _snapshots(self, before: int, table: str) -> AsyncGenerator[ConfigSnapshot]:
        sql = "SELECT * FROM config_snapshots WHERE version < ? ORDER BY version DESC LIMIT ?"
        while rows := await self._store.all(sql, (before, BATCH_ROWS)):
            before = rows[-1]["version"]
            for row in rows:
                fields = {
                    name: hide_passwords(row[name]) for name in ("version", "author", "reason", "content")
                }
                if table:
                    fields["content"] = await asyncio.to_thread(_only_table, fields["content"], table)
                yield ConfigSnapshot(**fields, created_at=timestamp(row["created_ms"]))

    async def _content(self, version: int) -> str:
        row = await self._store.one("SELECT content FROM config_snapshots WHERE version = ?", (version,))
        if row is None:
            raise NotFound(f"There is no version {version} of the configuration.")
        return str(row["content"])

    async def _write(self, text: str, author: str, reason: str) -> int:
        await asyncio.to_thread(check_next_start, self._config, self._sandbox, text)
        self._config.write(text)
        return await self._append(author, reason)

    @asynccontextmanager
    async def _editing(self) -> AsyncIterator[None]:
        """Keep every other gateway from editing, and first note what has been done to the file by hand."""
        async with self._edit_lock, self._store.exclusive("config.toml"):
            self._config.reload()
            await self._append(BY_HAND, "edited")
            yield

    def _on_change(self) -> None:
        task = asyncio.create_task(self._note_edit())
        self._noting.add(task)
        task.add_done_callback(self._noting.discard)

    async def _note_edit(self) -> None:
        try:
            async with self._editing():
                pass
        except Unavailable as error:
            logger.warning("An edit to config.toml is missing from its history. %s", error)

    async def _append(self, author: str, reason: str) -> int:
        content = without_secrets(self._config)

        def append(tx: Transaction) -> int:
            tx.lock("config_snapshots")
            last = tx.one("SELECT version, content FROM config_snapshots ORDER BY version DESC LIMIT 1")
            if last is not None and author == BY_HAND and last["content"] == content:
                return int(last["version"])
            version = 1 if last is None else int(last["version"]) + 1
            tx.execute(
                "INSERT INTO config_snapshots VALUES (?, ?, ?, ?, ?)",
                (version, content, author, reason if last else "first start", now_ms()),
            )
            return version

        return await self._store.write(append)


async def _changes(snapshots: AsyncGenerator[ConfigSnapshot]) -> AsyncGenerator[ConfigSnapshot]:
    """Of each run of equal snapshots, yield the oldest, which is the one that made the change."""
    later = None
    async with aclosing(snapshots):
        async for snapshot in snapshots:
            if later and later.content != snapshot.content:
                yield later
            later = snapshot
    if later:
        yield later


def _only_table(content: str, table: str) -> str:
    import tomlkit

    return tomlkit.dumps(table_in(content, table), sort_keys=True)


def value_at(value: Any, key: str) -> Any:
    """Return what a dotted key names inside nested tables, or None."""
    for part in split_key(key):
        value = value.get(part) if isinstance(value, dict) else None
    return value


@contextmanager
def writing_files() -> Iterator[None]:
    """Turn a failure to write in the home into an error that a client can show."""
    try:
        yield
    except OSError as error:
        reason = "the disk is full" if error.errno == errno.ENOSPC else error.strerror
        raise Unavailable(f"Nothing was changed, because the home cannot be written: {reason}.") from None
