"""Reading a file however a person saved it, and writing one that only they can read."""

import fcntl
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from .types import ConfigError

UNSAVED = ".unsaved"
MAX_SETTINGS_FILE_BYTES = 1024 * 1024

_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp1251", "cp932", "gb18030", "big5hkscs", "cp949"),
)
"""Offered every encoding that it knows, chardet takes short files for rare ones."""


def detect_encoding(data: bytes) -> str | None:
    """Return the codec that `data` was most likely saved with, or `None` if it is not text."""
    if data.isascii() and b"\0" not in data:
        return "utf-8"  # There is nothing to tell apart, and loading chardet takes a sixth of a second.
    import chardet

    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data), compat_names=False)
    return found["encoding"]


def decode_text(data: bytes, encoding: str | None = None) -> str:
    """Return the text in `data`, with `\\n` line endings and no byte-order mark. Any bytes will do."""
    text = data.decode(encoding or detect_encoding(data) or "utf-8", errors="replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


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
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=UNSAVED)
    try:
        with os.fdopen(descriptor, "wb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(text.encode())
            file.flush()
            os.fsync(descriptor)
            os.replace(temporary, path)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise


def remove_unsaved(folder: Path, before_s: float) -> None:
    """Remove what `write_private` left in a folder when it was killed. A living writer holds a lock."""
    for path in folder.glob(f".*{UNSAVED}"):
        with suppress(BlockingIOError, FileNotFoundError), path.open("rb") as file:
            if path.stat().st_mtime < before_s:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()
