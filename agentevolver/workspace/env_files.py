"""The secrets in a workspace's env files. They are never settings; they are only masked in results."""

import asyncio
import io
import os
import re
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agentevolver.capability import AgentEvolverError
from agentevolver.config import Config, Redactor, decode_text, looks_like_a_credential, secrets_in

from .file_times import has_settled
from .search import GENERATED_FOLDERS
from .server import Workspace

MAX_FILE_BYTES = 256 * 1024
MAX_FOLDERS = 50_000
MAX_REREADS = 1_000
"""After this many changes to its env files, the secrets that a workspace once had are forgotten."""
MAX_WORKSPACES = 256
RECENT_S = 1.0
"""For this long, the folders of a large workspace are taken to hold the env files that they did."""

_INLINE_STEPS = 32
"""A search gets this many `stat` calls on the event loop, and goes on in a thread."""
_TEMPLATE = re.compile(r"\.(?:example|sample|template|dist)\b")

Stamp = tuple[int, int, int]


@dataclass(frozen=True, slots=True)
class _Folder:
    stamp: Stamp | None
    folders: tuple[str, ...]
    env_files: tuple[str, ...]


class _Index:
    """Where one workspace's env files are. A folder is listed again only once it has changed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.redactor = Redactor()
        self.searched_at = float("-inf")
        self.was_read = False
        """Whether its env files have been found and read to the end at least once."""
        self.folders: dict[str, _Folder] = {}
        self._files: dict[str, Stamp | None] = {}
        self._reads = 0

    def search(self) -> Iterator[int]:
        """Find the env files. Like `read`, it yields the cost of each step before it takes it."""
        found: dict[str, _Folder] = {}
        waiting = deque([str(self._workspace.root)])
        while waiting and len(found) < MAX_FOLDERS:
            path = waiting.popleft()
            yield 1
            try:
                stamp, folder = _stamp(path), self.folders.get(path)
                if folder is None or stamp is None or folder.stamp != stamp:
                    folder = yield from _listed(path, stamp, self._workspace.home)
            except OSError:
                continue
            found[path] = folder
            waiting += folder.folders
        self.folders, self.searched_at = found, time.monotonic()
        self._files = {path: self._files.get(path) for each in found.values() for path in each.env_files}

    def read(self) -> Iterator[int]:
        """Learn from the files that have changed. A secret that was taken out of one stays masked."""
        if self._reads > len(self._files) + MAX_REREADS:
            self.redactor, self._files, self._reads = Redactor(), dict.fromkeys(self._files), 0
        for path, known in tuple(self._files.items()):
            yield 1
            with suppress(OSError, AgentEvolverError):
                if (stamp := _stamp(path)) is None or stamp != known:
                    yield _INLINE_STEPS
                    data = self._workspace.read_range(path, 0, MAX_FILE_BYTES).data
                    for secret in _secrets_of(data, template=bool(_TEMPLATE.search(os.path.basename(path)))):
                        self.redactor.add_foreign(secret)
                    self._files[path] = stamp
                    self._reads += 1


class EnvSecrets:
    """What one runtime knows of its workspaces' env files: `.env*` and `*.env`, at any depth."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._indexes: dict[Path, _Index] = {}

    async def redactor(self, root: Path, *, changed: bool = True) -> Redactor:
        """Return what masks both the runtime's secrets and those of the workspace at `root`.

        `changed` says that the workspace may have gained an env file just now.
        """
        index = self._indexes.pop(root, None) or _Index(Workspace(root, self._config.home))
        self._indexes[root] = index
        if len(self._indexes) > MAX_WORKSPACES:
            del self._indexes[next(iter(self._indexes))]
        large = len(index.folders) > _INLINE_STEPS
        if changed or not large or time.monotonic() - index.searched_at > RECENT_S:
            await _complete(index.search())
        await _complete(index.read())
        index.was_read = True
        return self._config.redactor | index.redactor

    async def learn(self, root: Path) -> None:
        """Read a workspace's secrets for the first time, before a call can move or delete their files."""
        if root not in self._indexes or not self._indexes[root].was_read:
            await self.redactor(root)


async def _complete(steps: Iterator[int]) -> None:
    spent = 0
    for cost in steps:
        if (spent := spent + cost) > _INLINE_STEPS:
            await asyncio.to_thread(deque, steps, 0)
            return


def _stamp(path: str) -> Stamp | None:
    """Return what differs after any change, or `None` if the last one is too recent to tell."""
    status = os.stat(path)
    return (status.st_ino, status.st_size, status.st_ctime_ns) if has_settled(status) else None


def _listed(path: str, stamp: Stamp | None, home: Path) -> Generator[int, None, _Folder]:
    # Only names are taken from here. Contents are read through `Workspace`, which no link leads out of.
    folders, env_files = [], []
    with os.scandir(path) as entries:
        for entry in entries:
            yield 1
            if entry.is_dir(follow_symlinks=False):
                if entry.name not in GENERATED_FOLDERS and entry.path != str(home):
                    folders.append(entry.path)
            elif entry.name.startswith(".env") or entry.name.endswith(".env"):
                env_files.append(entry.path)
    return _Folder(stamp, tuple(folders), tuple(env_files))


def _secrets_of(data: bytes, *, template: bool) -> Iterator[str]:
    """Yield a file's secrets, both as a program would get them and line by line as `cat` shows them."""
    from dotenv.parser import parse_stream

    for binding in parse_stream(io.StringIO(decode_text(data))):
        # A line that does not parse, or is commented out, can hold a real key all the same.
        name, _, written = binding.original.string.partition("=")
        written = written.strip().strip("'\"")
        value = binding.value or written
        for secret in secrets_in(binding.key or name, value):
            lines = [line for line in secret.splitlines() if not line.startswith("-----")]
            parts = [*lines, written] if secret == value and "\\" in written else lines
            yield from filter(looks_like_a_credential, (secret, *parts))
            if binding.key and not template:
                yield secret
