"""One skill's folder on disk. It is read through a `Workspace`, so no link leads out of it."""

import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

from agentevolver.capability import Forbidden, InvalidRequest, NotFound, TooLarge, compute_in_thread
from agentevolver.workspace import DirectoryEntry, Workspace

from .parsing import parse_skill_file
from .types import MAX_SKILL_BYTES, MAX_SKILL_FILE_BYTES, MAX_SKILL_FILES, SKILL_FILE, Files, Skill, SkillFile

_CACHED_SKILL_FILES = 2048
_CLUTTER = frozenset({".git", ".venv", "node_modules", "__pycache__", "__MACOSX", ".DS_Store"})


@dataclass(frozen=True, slots=True)
class SkillFolder:
    """The folder at `path` below `root`, which nothing read from it may leave."""

    root: Path
    home: Path
    path: str = "."

    @property
    def name(self) -> str:
        return (self.root / self.path).name

    @property
    def reader(self) -> Workspace:
        return Workspace(self.root, self.home)

    def children(self) -> list["SkillFolder"]:
        """Return the folders in this one, and the links, which may be to folders."""
        return [
            SkillFolder(self.root, self.home, entry.path)
            for entry in self.reader.entries(self.path)
            if entry.kind in ("directory", "symlink") and _is_content(entry)
        ]

    def skill_file_entry(self) -> DirectoryEntry | None:
        return next(iter(self.reader.entries(self.path, named=SKILL_FILE)), None)

    def skill(self, source: str) -> Skill:
        """Read the `SKILL.md`, and leave the other files until they are asked for."""
        entry = self.skill_file_entry()
        if entry is None:
            raise NotFound(f"It has no {SKILL_FILE}.")
        # A link's size and time say nothing of what it points to.
        read = _read_skill_file.__wrapped__ if entry.kind == "symlink" else _read_skill_file
        return Skill(read(self, entry), source, lambda: compute_in_thread(self.files))

    def files(self) -> Files:
        reader = self.reader
        base = reader.relative(self.path)
        files: dict[str, bytes] = {}
        size_bytes = 0
        for count, entry in enumerate(filter(_is_content, reader.tree(base, enter=_is_content)), 1):
            if entry.kind != "directory":
                # A link that is broken or leads outside is no part of the skill, and neither is a pipe.
                with suppress(Forbidden, InvalidRequest, NotFound):
                    data = reader.read(entry.path, max_bytes=MAX_SKILL_BYTES)
                    path = PurePosixPath(entry.path).relative_to(base).as_posix()
                    files[SKILL_FILE if path.lower() == SKILL_FILE.lower() else path] = data
                    size_bytes += len(data)
            if count > MAX_SKILL_FILES or size_bytes > MAX_SKILL_BYTES:
                raise TooLarge(f"A skill may hold {MAX_SKILL_FILES:,} files and {MAX_SKILL_BYTES:,} bytes.")
        return files


def write_folder(target: Path, files: Files) -> None:
    """Create or replace a folder, which is never seen half written. Scripts are made executable."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=target.parent, prefix="."))
    try:
        draft = scratch / "new"
        for name, data in files.items():
            path = Path(os.path.normpath(draft / name))
            if draft not in path.parents:
                raise InvalidRequest(f"The file {name!r} is outside its skill.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            path.chmod(0o755 if data.startswith(b"#!") else 0o644)
        with suppress(FileNotFoundError):
            target.rename(scratch / "old")
        draft.rename(target)
    finally:
        shutil.rmtree(scratch)


@lru_cache(maxsize=_CACHED_SKILL_FILES)
def _read_skill_file(folder: SkillFolder, entry: DirectoryEntry) -> SkillFile:
    """The entry holds the file's size and time, so an edited `SKILL.md` is read again."""
    return parse_skill_file(
        folder.reader.read_range(entry.path, 0, MAX_SKILL_FILE_BYTES + 1).data, folder.name
    )


def _is_content(entry: DirectoryEntry) -> bool:
    return entry.name not in _CLUTTER
