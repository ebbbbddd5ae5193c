"""Reading a file however a person saved it, and writing one that only they can read."""

import codecs
import os
import tempfile
from pathlib import Path

from .types import ConfigError

MAX_SETTINGS_FILE_BYTES = 1024 * 1024

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def decode_text(data: bytes) -> str:
    """Return the text in `data`, with `\\n` line endings and no byte-order mark. It never raises.

    UTF-8, UTF-16 and UTF-32 are recognised. Anything else is read as Windows-1252.
    """
    if encoding := _wide_or_marked(data):
        text = data.decode(encoding, errors="replace")
    else:
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _wide_or_marked(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Unmarked UTF-16 gives itself away: the high byte of every ASCII character is zero.
    even, odd = data[0:512:2], data[1:512:2]
    if odd.count(0) * 2 > len(odd) and even.count(0) * 10 < len(even):
        return "utf-16-le"
    if even.count(0) * 2 > len(even) and odd.count(0) * 10 < len(odd):
        return "utf-16-be"
    return None


def read_settings_file(path: Path) -> str:
    """Return a settings file's text, which is empty if the file is missing."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SETTINGS_FILE_BYTES + 1)
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_SETTINGS_FILE_BYTES:
        raise ConfigError(f"{path} is larger than the limit of {MAX_SETTINGS_FILE_BYTES:,} bytes.")
    return decode_text(data)


def write_private(path: Path, text: str) -> None:
    """Replace a file in one durable step, with mode 0600. A failure leaves the old content."""
    path = path.resolve()  # A file that links into someone's dotfiles stays a link.
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise
