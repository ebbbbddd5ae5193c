"""Changing a text file without changing how it was saved."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass

from agentevolver.capability import InvalidRequest
from agentevolver.config import detect_encoding

_BOM = "\ufeff"
_LINE_END = re.compile(r"\r\n|\r|\n")
_SNIFF_BYTES = 8192


def encoding_of(data: bytes, chosen: str | None = None) -> str | None:
    """Return the codec to read `data` with, or `None` if it is binary. `chosen` overrules the detection."""
    detected = detect_encoding(data)
    encoding = _codec(chosen) if chosen else detected
    if encoding is None:
        return None
    try:
        # What looks binary is text only if the chosen encoding explains all of it.
        start = data[:_SNIFF_BYTES].decode(encoding, "replace") if detected else data.decode(encoding)
    except UnicodeError:
        return None
    return None if "\0" in start else encoding


def is_binary(data: bytes) -> bool:
    return encoding_of(data) is None


@dataclass(frozen=True, slots=True)
class TextFile:
    """A file's bytes, and its characters exactly as saved, with its byte-order mark and its line ends."""

    data: bytes = b""
    saved: str = ""
    encoding: str = "utf-8"
    """It has one byte order, and neither adds nor drops a mark."""

    @classmethod
    def parse(cls, data: bytes, encoding: str) -> "TextFile":
        encoding = _exact(encoding, data)
        try:
            # Bytes that the encoding cannot explain are carried through untouched.
            return cls(data, data.decode(encoding, "surrogateescape"), encoding)
        except UnicodeError:
            raise InvalidRequest(f"The file is not valid {encoding}. Give its real `encoding`.") from None

    @property
    def text(self) -> str:
        """What a reader is shown: no mark, and `\\n` line ends."""
        return _plain(self.saved)

    def find(self, text: str, start: int = 0) -> range | None:
        """Return where this occurs in `text`, whatever the line ends of either."""
        text = _plain(text)
        at = self.text.find(text, start)
        return None if at == -1 else range(at, at + len(text))

    def rewritten(self, text: str, encoding: str | None = None) -> "TextFile":
        """Return a file with this text, saved the same way or else in `encoding`."""
        newline = self._usual_line_end()
        body = text if newline == "\n" else _LINE_END.sub(newline, text)
        named = _codec(encoding or self.encoding)
        exact = _exact(named, self.data)
        marked = exact != named or (exact == self.encoding and self.saved.startswith(_BOM))
        saved = _BOM + body if marked and not body.startswith(_BOM) else body
        return TextFile(_encoded(saved, exact), saved, exact)

    def spliced(self, start: int, end: int, new: str) -> "TextFile":
        """Replace a range of `text`. Everything outside it stays byte for byte, mixed line ends too."""
        start, end = self._saved_index(start), self._saved_index(end)
        nearest = _LINE_END.search(self.saved, start)
        new = _with_line_ends(new, self.saved[start:end], nearest[0] if nearest else self._usual_line_end())
        saved = self.saved[:start] + new + self.saved[end:]
        # The rest is copied, not encoded again: cp932 and Big5 have two spellings of some characters.
        head, tail = (len(_encoded(self.saved[:index], self.encoding)) for index in (start, end))
        data = self.data[:head] + _encoded(new, self.encoding) + self.data[tail:]
        with suppress(UnicodeError):
            if data.decode(self.encoding, "surrogateescape") == saved:
                return TextFile(data, saved, self.encoding)
        raise InvalidRequest(
            f"As {self.encoding}, the file would not read back as you edited it, so it was left as it is. "
            "Give its real `encoding`, or convert it to UTF-8 first."
        )

    def _saved_index(self, index: int) -> int:
        index += len(self.saved) - len(self.saved.lstrip(_BOM))
        for pair in re.finditer("\r\n", self.saved):
            if pair.start() >= index:
                break
            index += 1
        return index

    def _usual_line_end(self) -> str:
        pairs = self.saved.count("\r\n")
        counts = {"\n": self.saved.count("\n") - pairs, "\r\n": pairs, "\r": self.saved.count("\r") - pairs}
        return max(counts, key=counts.__getitem__)


def _with_line_ends(new: str, old: str, usual: str) -> str:
    """Return `new` with the line ends of `old` wherever they match, and with `usual` for added lines."""
    ours, theirs, ends = _LINE_END.split(new), _LINE_END.split(old), _LINE_END.findall(old)
    shared = min(len(ours) - 1, len(ends))
    # Lines are added or removed where the texts first differ.
    at = next((index for index in range(shared) if ours[index] != theirs[index]), shared)
    kept = [*ends[:at], *[usual] * (len(ours) - 1 - shared), *ends[len(ends) - shared + at :], ""]
    return "".join(line + end for line, end in zip(ours, kept, strict=True))


def _codec(name: str) -> str:
    try:
        "a".encode(name, "replace")  # Python also has codecs that are not for text, such as `hex`.
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise InvalidRequest(f"{name!r} is not an encoding. Give one such as utf-8 or cp1252.") from None


def _exact(encoding: str, data: bytes) -> str:
    """Swap a codec that reads and writes a byte-order mark for the one that leaves it in the text."""
    if encoding in ("utf-16", "utf-32"):
        return f"{encoding}-be" if data.startswith(_BOM.encode(f"{encoding}-be")) else f"{encoding}-le"
    return encoding.removesuffix("-sig")


def _encoded(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding, "surrogateescape")
    except UnicodeEncodeError as error:
        raise InvalidRequest(
            f"The file is saved as {encoding}, which cannot hold {error.object[error.start]!r}. "
            "Leave that character out, or give its real `encoding`, or convert it to UTF-8 first."
        ) from None


def _plain(saved: str) -> str:
    return saved.lstrip(_BOM).replace("\r\n", "\n").replace("\r", "\n")
