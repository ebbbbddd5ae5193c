"""Which files one conversation has seen, as the results in its log tell. No I/O."""

import hashlib
from dataclasses import dataclass, field

from .events import ToolCompleted
from .types import FILE_TOOLS


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True, slots=True)
class _Page:
    first: int
    following: int | None
    """The first line that it leaves out, or `None` if it reaches the end."""
    round_seq: int
    written: bool = False


@dataclass(slots=True)
class _Content:
    encoding: str = "utf-8"
    pages: set[_Page] = field(default_factory=set)


class SeenFiles:
    """What a model has read or written. It is in the context of a model's call, and of no person's.

    A file is known by its path and the digest of its bytes, so any change makes it unknown again.
    """

    def __init__(self) -> None:
        self.round_seq = 0
        """The number of the reply whose calls are being run."""
        self._contents: dict[tuple[str, str], _Content] = {}
        self.instructions: dict[str, int] = {}
        """The subfolders whose instructions it was given, each with the number of that round."""

    def note(self, result: ToolCompleted) -> None:
        """Learn from the result of one of the model's calls. Noting one twice changes nothing."""
        if not (result.success and result.name in FILE_TOOLS):
            return
        match result.data:
            case {"instructions_from": [*folders]}:
                self.instructions |= dict.fromkeys(map(str, folders), self.round_seq)
        # Middleware may have reshaped the data, and older results have no digest.
        match result.data:
            case {"path": str(path), "sha256": str(digest), "encoding": str(encoding)}:
                content = self._contents.setdefault((path, digest), _Content())
                content.encoding = encoding
                content.pages.update(self._pages(result, path))

    def forget_through(self, seq_no: int) -> None:
        """Forget the text that a summary has replaced."""
        self.instructions = {folder: at for folder, at in self.instructions.items() if at > seq_no}
        for content in self._contents.values():
            content.pages = {page for page in content.pages if page.round_seq > seq_no}

    def unread_line(self, path: str, digest: str) -> int | None:
        """Return the first line of this content that the model has not seen, or `None` if it has seen all."""
        line = 1
        for page in sorted(self._shown(path, digest), key=lambda page: page.first):
            if page.first > line:
                break
            if page.following is None:
                return None
            line = max(line, page.following)
        return line

    def has_changed(self, path: str, digest: str) -> bool:
        """Whether the model knows this path only with other content."""
        return (path, digest) not in self._contents and any(path == each for each, _ in self._contents)

    def encoding(self, path: str, digest: str) -> str | None:
        """Return the encoding in which this content was last read or written."""
        content = self._contents.get((path, digest))
        return content.encoding if content else None

    def _pages(self, result: ToolCompleted, path: str) -> list[_Page]:
        match result.name, result.data:
            case "write_file", _:
                return [_Page(1, None, self.round_seq, written=True)]
            case "read_file", {"offset": int(first), "next_offset": following, "clipped": False}:
                return [_Page(first, following, self.round_seq)]
            case "edit_file", {"previous_sha256": str(digest)} if self.unread_line(path, digest) is None:
                return self._shown(path, digest)
        return []

    def _shown(self, path: str, digest: str) -> list[_Page]:
        # The calls of one reply were all written before the model saw the result of any.
        pages = self._contents.get((path, digest), _Content()).pages
        return [page for page in pages if page.written or page.round_seq < self.round_seq]
