"""Notes of work that a crash would leave half done, so that its remains are found without a search.

A note is a link in the home whose target is its text: one system call makes it, whole.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Remains = Literal["draft", "upload", "folder", "session", "calls"]

_NOTES = Path("sandbox", "unfinished")


@dataclass(frozen=True, slots=True)
class Note:
    path: Path
    text: str
    written_s: float

    def drop(self) -> None:
        with suppress(OSError):
            self.path.unlink()


class Unfinished:
    def __init__(self, home: Path) -> None:
        self._folder = home / _NOTES

    def begin(self, kind: Remains, key: str, text: str | Path) -> None:
        """Write a note. If that fails the work goes on, since only its remains are at stake."""
        with suppress(OSError):
            try:
                os.symlink(text, self._folder / f"{kind}-{key}")
            except FileNotFoundError:
                self._folder.mkdir(exist_ok=True)
                os.symlink(text, self._folder / f"{kind}-{key}")

    def end(self, kind: Remains, key: str) -> None:
        with suppress(OSError):
            os.unlink(self._folder / f"{kind}-{key}")

    @contextmanager
    def during(self, kind: Remains, text: str | Path) -> Iterator[None]:
        """Keep a note for as long as a block that cleans up after itself."""
        self.begin(kind, key := secrets.token_hex(8), text)
        try:
            yield
        finally:
            self.end(kind, key)

    def notes(self, kind: Remains, before_s: float) -> list[Note]:
        found = []
        for path in self._folder.glob(f"{kind}-*"):
            with suppress(OSError):
                found.append(Note(path, os.readlink(path), path.lstat().st_mtime))
        return [note for note in found if note.written_s < before_s]
