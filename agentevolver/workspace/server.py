"""`Workspace`: the server's only way into a session's folder."""

import errno
import hashlib
import os
import stat
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from agentevolver.capability import (
    AgentEvolverError,
    Conflict,
    Forbidden,
    InvalidRequest,
    NotFound,
    TooLarge,
    Unavailable,
    with_pauses,
)

from . import no_links
from .dotfiles import hidden_in, user_home
from .installation import protection
from .made_up_paths import intended
from .types import MAX_PATH_CHARS, Chunk, DirectoryEntry, Kind, is_git_hook_or_config
from .unfinished import Unfinished

_KINDS: dict[int, Kind] = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "symlink"}


class Workspace:
    """A folder that no path can leave.

    Every method raises `Forbidden` for a path outside it, `NotFound` for a missing one, and
    `InvalidRequest` for one of the wrong kind, in words that a model can act on.
    """

    def __init__(self, root: Path, home: Path, users_home: Path | None = None) -> None:
        """`users_home` is for a process whose `HOME` is not the user's."""
        self._given_users_home = users_home
        self._given_root = root
        self._given_home = home

    def to_json(self) -> dict[str, str]:
        """Return what `from_json` needs to open the same workspace in a sandbox worker."""
        return {"root": str(self.root), "home": str(self.home), "users_home": str(self.users_home)}

    @classmethod
    def from_json(cls, paths: dict[str, str]) -> "Workspace":
        return cls(Path(paths["root"]), Path(paths["home"]), Path(paths["users_home"]))

    # Every call of a tool gets a workspace, and most never ask it for a path.

    @cached_property
    def root(self) -> Path:
        return Path(os.path.realpath(self._given_root))

    @cached_property
    def home(self) -> Path:
        return Path(os.path.realpath(self._given_home))

    @cached_property
    def _holds_home(self) -> bool:
        return self.home.is_relative_to(self.root)

    @cached_property
    def users_home(self) -> Path:
        return self._given_users_home or user_home()

    @cached_property
    def _hidden(self) -> tuple[str, ...]:
        """How the paths begin that are hidden because the workspace holds the user's home folder."""
        if not self.users_home.is_relative_to(self.root):
            return ()
        existing = (f"{each}/" for each in hidden_in(self.root, self.users_home))
        return tuple(each.casefold() for each in (os.path.join(self.users_home, "."), *existing))

    def resolve(self, path: str | Path) -> Path:
        """Return the real, absolute path inside the workspace that `path` names. It need not exist."""
        given = Path(_well_formed(str(path)))
        real = Path(os.path.realpath(_as_saved(self.root / given)))
        made_up = given.is_absolute() and not real.is_relative_to(self.root)
        if made_up and (meant := intended(given, self.root)):
            real = Path(os.path.realpath(_as_saved(meant)))
        # Taken literally, `~/a` would make a folder named `~`, which is a trap for whoever tidies up.
        if not real.is_relative_to(self.root) or given.parts[:1] == ("~",):
            raise Forbidden(f"{path} is outside the workspace. Use a path relative to the workspace.")
        if self._holds_home and self._in_home(real):
            raise Forbidden(f"{path} is in AgentEvolver's own home, which is not part of the workspace.")
        if self._is_hidden(real):
            raise Forbidden(
                f"{path} is among the dot entries of the user's home folder, which are out of reach."
            )
        return real

    def relative(self, path: str | Path) -> str:
        """Return `path` as it is shown to people and models: relative to the workspace."""
        return self.resolve(path).relative_to(self.root).as_posix()

    def open(self, path: str | Path) -> BinaryIO:
        """Open a regular file for reading."""
        with self._parent(path) as (parent, name):
            status = os.stat(name, dir_fd=parent, follow_symlinks=False)
            if status.st_nlink > 1 and (status.st_dev, status.st_ino) in self.home_files():
                raise Forbidden(f"{path} is a link to a file in AgentEvolver's own home.")
            if stat.S_ISDIR(status.st_mode):
                raise IsADirectoryError(errno.EISDIR, name)
            return _regular(path, os.open(name, os.O_RDONLY | no_links.NO_SURPRISES, dir_fd=parent), "rb")

    def read(self, path: str | Path, *, max_bytes: int) -> bytes:
        """Return a whole file, or raise `TooLarge`."""
        chunk = self.read_range(path, 0, max_bytes)
        if not chunk.eof:
            raise TooLarge(f"{path} has {chunk.size:,} bytes; the limit is {max_bytes:,}.", size=chunk.size)
        return chunk.data

    def read_range(self, path: str | Path, offset: int, length: int) -> Chunk:
        """Return up to `length` bytes from `offset`."""
        if offset < 0 or length < 0:
            raise InvalidRequest("The offset and the length cannot be negative.")
        with self.open(path) as file:
            size = os.fstat(file.fileno()).st_size
            file.seek(min(offset, size))
            return Chunk(file.read(min(length, size)), offset, size)

    def write(self, path: str | Path, data: bytes) -> int:
        """Create or replace a file in one step, making its folders.

        Return how many other names (hard links) the file had. They keep the old content.
        """
        with self._parent(path, writing=True) as (parent, name):
            names = 1
            with suppress(FileNotFoundError):
                names = os.stat(name, dir_fd=parent, follow_symlinks=False).st_nlink
            draft = no_links.new_draft()
            with Unfinished(self.home).during("draft", self.resolve(path).with_name(draft)):
                no_links.replace(parent, name, data, draft)
            return names - 1

    def write_chunk(self, path: str | Path, offset: int, data: bytes, *, final: bool) -> int:
        """Add to an upload and return its size so far. The file appears, whole, with the `final` chunk.

        Offset 0 starts over, a chunk may be sent again, and a gap raises `Conflict` with `expected_offset`.
        """
        with self._parent(path, writing=True) as (parent, name):
            draft = f".agentevolver-{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}.part"
            place = self.resolve(path).with_name(draft)
            unfinished, key = Unfinished(self.home), hashlib.sha256(os.fsencode(place)).hexdigest()[:16]
            if offset == 0:
                unfinished.begin("upload", key, place)
                with suppress(FileNotFoundError):
                    os.unlink(draft, dir_fd=parent)
            flags = os.O_WRONLY | no_links.NO_SURPRISES | (0 if offset else os.O_CREAT | os.O_EXCL)
            try:
                file = _regular(path, os.open(draft, flags, 0o666, dir_fd=parent), "wb")
            except FileNotFoundError:
                raise Conflict(
                    f"No upload of {path} has begun. Start at offset 0.", expected_offset=0
                ) from None
            with file:
                size = os.fstat(file.fileno()).st_size
                if not 0 <= offset <= size:
                    raise Conflict(f"The upload of {path} continues at offset {size}.", expected_offset=size)
                file.seek(offset)
                file.write(data)
                file.flush()
                if not final:
                    return max(size, offset + len(data))
                file.truncate()
                no_links.commit(parent, file.fileno(), draft, name)
                unfinished.end("upload", key)
                return offset + len(data)

    def entries(self, path: str | Path = ".", *, named: str | None = None) -> list[DirectoryEntry]:
        """List one folder: folders first, then by name. `named` keeps one name, in whatever case."""
        real = self.resolve(path)
        parts = real.relative_to(self.root).parts
        found = []
        with _explained(path), no_links.folder(self.root, parts) as folder, os.scandir(folder) as listing:
            for item in with_pauses(listing):
                if named is not None and item.name.lower() != named.lower():
                    continue
                if self._holds_home and real / item.name == self.home:
                    continue
                if self._hidden and self._is_hidden(real / item.name):
                    continue
                with suppress(FileNotFoundError):
                    status = item.stat(follow_symlinks=False)
                    kind = _KINDS.get(stat.S_IFMT(status.st_mode), "other")
                    found.append(
                        DirectoryEntry("/".join((*parts, item.name)), kind, status.st_size, status.st_mtime)
                    )
        return sorted(found, key=lambda entry: (entry.kind != "directory", entry.path))

    def tree(
        self, path: str | Path = ".", *, enter: Callable[[DirectoryEntry], bool] = lambda _: True
    ) -> Iterator[DirectoryEntry]:
        """Yield everything below a folder, shallowest first, going into the folders that `enter` accepts.

        Links are not followed and unreadable folders are passed over. The caller bounds how much it takes.
        """
        waiting = deque(self.entries(path))
        while waiting:
            yield (entry := waiting.popleft())
            if entry.kind == "directory" and enter(entry):
                with suppress(AgentEvolverError):
                    waiting.extend(self.entries(entry.path))

    def home_files(self) -> set[tuple[int, int]]:
        """Return the device and inode of each file of the home that must not be opened through a link."""
        found = set()
        for path in (*self.home.glob("*"), *self.home.glob("data/*")):
            with suppress(OSError):
                status = path.stat()
                found.add((status.st_dev, status.st_ino))
        return found

    @contextmanager
    def _parent(self, path: str | Path, *, writing: bool = False) -> Iterator[tuple[int, str]]:
        parts = self.resolve(path).relative_to(self.root).parts
        if writing and is_git_hook_or_config(parts):
            raise Forbidden(f"{path} cannot be written: git would run what it says outside the sandbox.")
        if writing and protection(self.root).covers(self.root.joinpath(*parts)):
            raise Forbidden(f"{path} cannot be written: the server itself runs from it.")
        if not parts:
            raise InvalidRequest(f"{str(path)!r} is the workspace folder itself, not a file.")
        with _explained(path), no_links.folder(self.root, parts[:-1], create=writing) as parent:
            yield parent, parts[-1]

    def _is_hidden(self, real: Path) -> bool:
        return f"{real}/".casefold().startswith(self._hidden)

    def _in_home(self, real: Path) -> bool:
        # Folded, since on a volume that ignores case another spelling reaches the same folder.
        return Path(str(real).casefold()).is_relative_to(str(self.home).casefold())


def _well_formed(path: str) -> str:
    if len(path) > MAX_PATH_CHARS:
        raise InvalidRequest(f"A path may have at most {MAX_PATH_CHARS} characters.")
    with suppress(UnicodeEncodeError):
        if b"\0" not in os.fsencode(path):
            return path
    raise InvalidRequest(f"{path!r} has a character that no path can have.")


def _as_saved(path: Path) -> Path:
    """Spell each part in the Unicode form that it has on disk: macOS saves `é` as `e` and an accent."""
    if str(path).isascii() or os.path.lexists(path):
        return path
    found = Path()
    for part in path.parts:
        forms = (part, unicodedata.normalize("NFC", part), unicodedata.normalize("NFD", part))
        found /= next((each for each in forms if os.path.lexists(found / each)), part)
    return found


def _regular(path: str | Path, descriptor: int, mode: str) -> BinaryIO:
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise InvalidRequest(f"{path} is not a regular file.")
    return open(descriptor, "rb") if mode == "rb" else open(descriptor, "wb")


@contextmanager
def _explained(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        match error.errno:
            case errno.ENOENT:
                raise NotFound(f"{path} does not exist in the workspace.") from None
            case errno.EISDIR:
                raise InvalidRequest(f"{path} is a folder, not a file.") from None
            case errno.ENOTDIR:
                raise InvalidRequest(f"{path} names a file where a folder is needed.") from None
            case errno.ELOOP:
                raise Forbidden(f"{path} is a link that does not lead to a file in the workspace.") from None
            case errno.EACCES | errno.EPERM | errno.EROFS:
                raise Forbidden(f"{path}: {error.strerror}.") from None
            case errno.ENAMETOOLONG | errno.EINVAL | errno.EILSEQ | errno.ENXIO:
                raise InvalidRequest(f"{path}: {error.strerror}.") from None
        raise Unavailable(f"{path}: {error.strerror}.") from None
