"""Disk space that is set aside, so that a task which meets a full disk can still say so in the log."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

RESERVE_BYTES = 4 * 1024 * 1024
SLICE_BYTES = 256 * 1024
REFILL_INTERVAL_S = 60


class DiskReserve:
    """A file that holds nothing. It is given up a slice at a time, so that later failures get one too."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._refill_at = 0.0

    def release_some(self) -> None:
        self._refill_at = time.monotonic() + REFILL_INTERVAL_S
        with suppress(OSError):
            os.truncate(self._path, max(self._path.stat().st_size - SLICE_BYTES, 0))

    def refill(self) -> None:
        """Take the space back, if it is time to look and there is room to spare."""
        if time.monotonic() < self._refill_at:
            return
        self._refill_at = time.monotonic() + REFILL_INTERVAL_S
        with suppress(OSError), self._path.open("ab") as file:
            missing = RESERVE_BYTES - file.tell()
            if missing > 0 and shutil.disk_usage(self._path).free > 2 * missing:
                if hasattr(os, "posix_fallocate"):
                    os.posix_fallocate(file.fileno(), 0, RESERVE_BYTES)
                else:
                    file.write(os.urandom(missing))  # Zeros might be compressed away.
