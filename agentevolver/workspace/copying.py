"""Copying from a folder that an agent may be changing, with its modes, times, holes and links."""

import errno
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from agentevolver.capability import Forbidden, InvalidRequest, NotFound, with_pauses

from . import no_links
from .server import Workspace
from .types import DirectoryEntry, is_draft

_CHUNK_BYTES = 1024 * 1024
_OF_ONE_ENTRY = (errno.EACCES, errno.ENAMETOOLONG, errno.ELOOP, errno.ENOTDIR, errno.EINVAL)

MakeLink = Callable[[str, str, Path], None]
"""Is given a link's path in the source, what it says, and its place in the copy."""


def copy_entries(
    source: Workspace, entries: Sequence[DirectoryEntry], target: Path, make_link: MakeLink | None = None
) -> list[str]:
    """Return what could not be read, or is neither a file, a folder nor a link.

    No link is followed. Raises `OSError` if `target` cannot be written.
    """
    left_out = [entry.path for entry in entries if entry.kind == "other"]
    folders: dict[Path, os.stat_result] = {}
    copies: dict[tuple[int, int], Path] = {}

    @contextmanager
    def attempt(path: str) -> Iterator[None]:
        try:
            with suppress(NotFound, FileNotFoundError, FileExistsError):  # It has changed since the listing.
                yield
        except (Forbidden, InvalidRequest):
            left_out.append(path)
        except OSError as error:
            if error.errno not in _OF_ONE_ENTRY:
                raise
            left_out.append(path)

    target.mkdir(parents=True, exist_ok=True)
    # Links go last, so that nothing can be written through one.
    for entry in with_pauses(sorted(entries, key=lambda each: each.kind == "symlink")):
        copy = target / entry.path
        with attempt(entry.path):
            if entry.kind == "directory":
                copy.mkdir(exist_ok=True)
                with no_links.folder(source.root, entry.path.split("/")) as folder:
                    folders[copy] = os.fstat(folder)
            elif entry.kind == "file" and not is_draft(entry.name):
                _copy_file(source, entry.path, copy, copies)
            elif entry.kind == "symlink":
                text = os.readlink(source.root / entry.path)
                if make_link:
                    make_link(entry.path, text, copy)
                else:
                    copy.symlink_to(text)
    for copy, status in reversed(folders.items()):
        _stamp(copy, status, stat.S_IMODE(status.st_mode))
    return left_out


def _copy_file(source: Workspace, path: str, target: Path, copies: dict[tuple[int, int], Path]) -> None:
    with source.open(path) as original:
        status = os.fstat(original.fileno())
        inode = (status.st_dev, status.st_ino)
        if status.st_nlink > 1 and (first := copies.setdefault(inode, target)) != target:
            with suppress(OSError):  # Not every volume has hard links.
                return os.link(first, target)
        with target.open("wb") as copy:
            for start, end in _data_ranges(original.fileno(), status.st_size):
                copy.seek(start)
                for offset in range(start, end, _CHUNK_BYTES):
                    copy.write(os.pread(original.fileno(), min(_CHUNK_BYTES, end - offset), offset))
            copy.truncate(min(status.st_size, os.fstat(original.fileno()).st_size))
    return _stamp(target, status, status.st_mode & 0o777)


def _data_ranges(descriptor: int, size: int) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each part of a file that is not a hole."""
    end = 0
    while end < size:
        try:
            start = os.lseek(descriptor, end, os.SEEK_DATA)
            end = os.lseek(descriptor, start, os.SEEK_HOLE)
        except OSError as error:
            if error.errno != errno.ENXIO:  # The volume cannot tell, so all the rest counts as data.
                yield end, size
            return
        yield start, min(end, size)


def _stamp(copy: Path, status: os.stat_result, mode: int) -> None:
    copy.chmod(mode)
    os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
