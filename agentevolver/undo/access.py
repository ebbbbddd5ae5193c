"""Reaching a workspace's files without following links, whatever modes a command has given them."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from agentevolver.workspace import NO_SURPRISES, hidden_in, protection

from .types import OUTER, ROOT, folders_above

READ = stat.S_IRUSR
LIST = stat.S_IRUSR | stat.S_IXUSR
WRITE = stat.S_IRWXU
ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
"""The errors which say that nothing is at a path, since a link or a file on the way counts as nothing."""


@contextmanager
def opened(parent: int | None, name: str, status: os.stat_result, rights: int) -> Iterator[int]:
    """Yield a descriptor. If it is ours and its mode denies us `rights`, we have them for that long."""
    mode = stat.S_IMODE(status.st_mode)
    borrowed = mode & rights != rights and status.st_uid == os.geteuid() != 0
    if borrowed:
        set_mode(parent, name, mode | rights)
    flags = os.O_RDONLY | NO_SURPRISES | (0 if rights == READ else os.O_DIRECTORY)
    descriptor = os.open(name, flags, dir_fd=parent)
    try:
        yield descriptor
    finally:
        try:
            if borrowed:
                os.fchmod(descriptor, mode)
        finally:
            os.close(descriptor)


def set_mode(parent: int | None, name: str, mode: int) -> None:
    try:
        os.chmod(name, stat.S_IMODE(mode), dir_fd=parent, follow_symlinks=False)
    except (NotImplementedError, ValueError):  # It is a link by now, or the C library is too old.
        descriptor = os.open(name, os.O_RDONLY | NO_SURPRISES, dir_fd=parent)
        try:
            os.fchmod(descriptor, stat.S_IMODE(mode))
        finally:
            os.close(descriptor)


class Tree:
    """A workspace, less what is out of an agent's reach there: that is neither saved nor put back."""

    def __init__(
        self, root: Path, home: Path, outer_git: Path | None = None, *, confined: bool = False
    ) -> None:
        self.root = root
        self.confined = confined
        """Whether commands are kept from a repository outside the workspace."""
        self.outer_git = None if confined else outer_git
        self.home = home

    @cached_property
    def out_of_reach(self) -> frozenset[str]:
        paths = (self.home, *hidden_in(self.root), *protection(self.root).read_only)
        return frozenset(str(each.relative_to(self.root)) for each in paths if each.is_relative_to(self.root))

    def reaches(self, path: str) -> bool:
        return self.out_of_reach.isdisjoint((path, *folders_above(path)))

    @contextmanager
    def folder(self, path: str, *, writing: bool = False, create: bool = False) -> Iterator[int]:
        """Yield a descriptor of a folder. The workspace itself is the empty path."""
        top, names = self.root, [*filter(None, path.split("/"))]
        if names[:1] == [".."]:
            top, names = self._outer_git(), names[2:]
        names.insert(0, str(top))
        with ExitStack() as stack:
            current = None
            for depth, name in enumerate(names, 1):
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=current)
                status = os.lstat(name, dir_fd=current)
                if not stat.S_ISDIR(status.st_mode):
                    raise NotADirectoryError(errno.ENOTDIR, f"{name} is no longer a folder")
                rights = WRITE if writing and depth == len(names) else LIST
                current = stack.enter_context(opened(current, name, status, rights))
            assert current is not None
            yield current

    @contextmanager
    def parent(
        self, path: str, *, writing: bool = False, create: bool = False
    ) -> Iterator[tuple[int | None, str]]:
        """Yield the folder that holds a path, and its name there."""
        if path in (ROOT, OUTER):
            yield None, str(self.root if path == ROOT else self._outer_git())
            return
        folder, _, name = path.rpartition("/")
        with self.folder(folder, writing=writing, create=create) as descriptor:
            yield descriptor, name

    def _outer_git(self) -> Path:
        if self.outer_git is None:
            raise FileNotFoundError(errno.ENOENT, "the workspace has no repository outside it")
        return self.outer_git
