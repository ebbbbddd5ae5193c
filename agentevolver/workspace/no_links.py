"""File operations that follow no link, so a path that was checked cannot be redirected before it is used."""

import errno
import os
import secrets
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

# Without O_NONBLOCK, opening a named pipe would wait for ever.
NO_SURPRISES = os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY


@contextmanager
def folder(root: Path, parts: Sequence[str], *, create: bool = False) -> Iterator[int]:
    """Yield a descriptor of `root/parts`. A link on the way raises `OSError`."""
    current = os.open(root, os.O_RDONLY | os.O_DIRECTORY | NO_SURPRISES)
    try:
        for part in parts:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(part, dir_fd=current)
            parent = current
            current = os.open(part, os.O_RDONLY | os.O_DIRECTORY | NO_SURPRISES, dir_fd=parent)
            os.close(parent)
        yield current
    finally:
        os.close(current)


@contextmanager
def exact_folder(path: Path) -> Iterator[int]:
    """Yield a descriptor of a real, absolute path. If a link has been put on the way, raise `OSError`."""
    with folder(path, ()) as opened:
        if os.path.realpath(path) != str(path) or not os.path.samestat(os.fstat(opened), os.lstat(path)):
            raise OSError(errno.ELOOP, "A link is on the way", str(path))
        yield opened


def read(parent: int, name: str, max_bytes: int) -> bytes:
    """Return the whole of a regular file, or raise `OSError`."""
    descriptor = os.open(name, os.O_RDONLY | NO_SURPRISES, dir_fd=parent)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_size > max_bytes:
            raise OSError(errno.EINVAL, f"Not a regular file of at most {max_bytes:,} bytes", name)
        return os.read(descriptor, status.st_size)
    finally:
        os.close(descriptor)


def new_draft() -> str:
    return f".agentevolver-{secrets.token_hex(8)}.tmp"


def replace(parent: int, name: str, data: bytes, draft: str | None = None) -> None:
    """Put `data` at `name` in one step, durably, keeping the permissions of the file it replaces."""
    draft = draft or new_draft()
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            commit(parent, descriptor, draft, name)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft, dir_fd=parent)
        raise


def commit(parent: int, descriptor: int, draft: str, name: str) -> None:
    """Rename the open file `draft` to `name`, once it is on disk."""
    with suppress(FileNotFoundError, PermissionError):
        old = os.stat(name, dir_fd=parent, follow_symlinks=False)
        if stat.S_ISREG(old.st_mode):
            os.fchmod(descriptor, old.st_mode & 0o777)
            os.fchown(descriptor, old.st_uid, old.st_gid)
    os.fsync(descriptor)
    os.replace(draft, name, src_dir_fd=parent, dst_dir_fd=parent)
