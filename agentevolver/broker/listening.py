"""Whether a server on this machine has a port open, learnt without connecting to it."""

from contextlib import suppress
from pathlib import Path

_LISTENING = "0A"


def is_listening(port: int) -> bool:
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with suppress(OSError):
            for line in Path(table).read_text().splitlines()[1:]:
                _, local, _, state, *_ = line.split()
                if state == _LISTENING and local.endswith(f":{port:04X}"):
                    return True
    return False
