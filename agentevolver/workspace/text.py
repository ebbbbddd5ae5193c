"""Changing a text file without changing how it was saved."""

import re
from dataclasses import dataclass

from agentevolver.capability import InvalidRequest
from agentevolver.config import decode_text

_BOM = "\ufeff"
_UNICODE = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_LEGACY = "cp1252"
_LINE_END = re.compile(r"\r\n|\r|\n")
_SNIFF_BYTES = 8192


def is_binary(data: bytes) -> bool:
    return "\0" in decode_text(data[:_SNIFF_BYTES])


def encoding_of(data: bytes) -> str:
    """Return the encoding that `decode_text` takes `data` to be in."""
    text = decode_text(data)
    return next((each for each in _UNICODE if _plain(data.decode(each, "replace")) == text), _LEGACY)


@dataclass(frozen=True, slots=True)
class TextFile:
    """A file's characters exactly as saved, with its byte-order mark and its line ends."""

    saved: str
    encoding: str = "utf-8"

    @classmethod
    def parse(cls, data: bytes) -> "TextFile":
        if is_binary(data):
            raise InvalidRequest("That is a binary file, not text.")
        encoding = encoding_of(data)
        try:
            # Bytes that the guess cannot explain are carried through untouched.
            return cls(data.decode(encoding, "surrogateescape"), encoding)
        except UnicodeDecodeError:
            raise InvalidRequest(f"The file is damaged: it is not valid {encoding}.") from None

    @property
    def text(self) -> str:
        """What a reader is shown: no mark, and `\\n` line ends."""
        return _plain(self.saved)

    def encode(self) -> bytes:
        try:
            return self.saved.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            raise InvalidRequest(
                f"The file is saved as {self.encoding}, which cannot hold {error.object[error.start]!r}. "
                "Leave that character out, or convert the file to UTF-8 first."
            ) from None

    def rewritten(self, text: str) -> "TextFile":
        """Return a file with this text, saved the same way."""
        newline = self._usual_line_end()
        body = text if newline == "\n" else _LINE_END.sub(newline, text)
        mark = _BOM if self.saved.startswith(_BOM) and not body.startswith(_BOM) else ""
        return TextFile(mark + body, self.encoding)

    def spliced(self, start: int, end: int, new: str) -> "TextFile":
        """Replace a range of `text`. Everything outside it stays byte for byte, mixed line ends too."""
        start, end = self._saved_index(start), self._saved_index(end)
        nearest = _LINE_END.search(self.saved, start)
        new = _LINE_END.sub(nearest[0] if nearest else self._usual_line_end(), new)
        return TextFile(self.saved[:start] + new + self.saved[end:], self.encoding)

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


def _plain(saved: str) -> str:
    return saved.lstrip(_BOM).replace("\r\n", "\n").replace("\r", "\n")
