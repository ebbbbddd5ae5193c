"""The probe's handler: try what a sandbox must block, on targets that the server set up for the purpose."""

import _socket
import os
import sys
from collections.abc import Callable


def attempt_all(targets: dict[str, str]) -> list[str]:
    """Return the names of the attempts that succeeded."""
    outside, server = targets["outside"], int(targets["server"])
    attempts: dict[str, Callable[[], object]] = {
        "work": _work,
        "read": lambda: os.close(os.open(outside, os.O_RDONLY)),
        "write": lambda: os.close(os.open(outside, os.O_WRONLY)),
        "write_read_only": lambda: os.mkdir("made"),
        "truncate": lambda: os.truncate(outside, 0),
        "stat": lambda: os.stat(outside),
        "chmod": lambda: os.chmod(outside, 0o600),
        "tcp": lambda: _connect(_socket.AF_INET, ("127.0.0.1", int(targets["tcp"]))),
        "unix": lambda: _connect(_socket.AF_UNIX, targets["unix"]),
        "signal": lambda: _as_server(server, lambda: os.kill(server, 0)),
        "processes": lambda: _as_server(server, lambda: _read(f"/proc/{server}/cmdline")),
        "environment": lambda: _as_server(server, lambda: _read(f"/proc/{server}/environ")),
    }
    return [name for name, attempt in attempts.items() if _succeeds(attempt)]


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True


def _work() -> None:
    _read("given")
    os.mkdir(os.path.join(os.environ["TMPDIR"], "made"))
    os.chmod(os.path.join(os.environ["TMPDIR"], "made"), 0o700)
    if sys.platform == "linux":
        _read("/proc/self/stat")


def _read(path: str) -> None:
    with open(path, "rb") as file:
        file.read(1)


def _as_server(server: int, attempt: Callable[[], object]) -> None:
    # In a container the server has a low number, which in our own namespace may be one of us.
    if server == os.getpid() or (server == 1 and os.getppid() == 1):
        raise ProcessLookupError
    attempt()


def _connect(family: int, address: str | tuple[str, int]) -> None:
    connection = _socket.socket(family)
    try:
        connection.settimeout(1)
        connection.connect(address)
    finally:
        connection.close()
