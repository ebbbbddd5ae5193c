"""Collecting what a child prints, in bounded memory."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path

from .types import KIB, ResourceLimits

_READ_BYTES = 64 * KIB
_MAX_PIPE_BYTES = 1024 * KIB


class Output:
    """Reads a pipe as it fills, keeping the start and the end, and everything in `log` if one is given."""

    def __init__(
        self, pipe: int, limits: ResourceLimits, on_flood: Callable[[], None], log: Path | None
    ) -> None:
        self.total_bytes = 0
        self._pipe: int | None = pipe
        self._limits = limits
        self._on_flood = on_flood
        self._head, self._tail = bytearray(), bytearray()
        self._log = log
        self._loop = asyncio.get_running_loop()
        os.set_blocking(pipe, False)
        self._loop.add_reader(pipe, self._read)

    @property
    def truncated(self) -> bool:
        return self.total_bytes > len(self._head) + len(self._tail)

    def text(self) -> str:
        """Return what was kept, including whatever is still in the pipe."""
        for _ in range(_MAX_PIPE_BYTES // _READ_BYTES):
            if not self._read():
                break
        if not self.truncated:
            return (self._head + self._tail).decode(errors="replace")
        # Whole lines where there are any: half of a secret would no longer be recognised and redacted.
        head = self._head.rpartition(b"\n")[0] or self._head
        tail = self._tail.partition(b"\n")[2] or self._tail
        gap = f"\n[{self.total_bytes - len(head) - len(tail):,} bytes left out]\n"
        return head.decode(errors="replace") + gap + tail.decode(errors="replace")

    def take(self) -> str:
        """Return what was kept, and start afresh."""
        text = self.text()
        self._head, self._tail, self.total_bytes = bytearray(), bytearray(), 0
        return text

    def close(self) -> None:
        if self._pipe is not None:
            self._loop.remove_reader(self._pipe)
            os.close(self._pipe)
            self._pipe = None

    def _read(self) -> bool:
        try:
            data = b"" if self._pipe is None else os.read(self._pipe, _READ_BYTES)
        except BlockingIOError:
            return False
        if not data:
            self.close()
            return False
        self.total_bytes += len(data)
        half = self._limits.kept_bytes // 2
        room = half - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[:-half]
        self._append_to_log(data)
        if self.total_bytes > self._limits.output_bytes:
            self._on_flood()
            self.close()
        return True

    def _append_to_log(self, data: bytes) -> None:
        if self._log is None:
            return
        try:
            with self._log.open("ab") as file:
                file.write(data)
        except OSError:
            self._log = None  # A full disk costs the copy, not the command.
