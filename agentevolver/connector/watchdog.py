"""Run a stdio server so that nothing it started outlives it, or outlives the runtime.

`python watchdog.py RUNTIME_PID COMMAND…`, as the leader of a new process group. The server inherits the
standard streams, so no message passes through here. A runtime that is killed cannot clean up, and a
server may ignore the end of its input: that is why a third process must watch.
"""

import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress

POLL_S = 0.1
TERM_GRACE_S = 1.0
_PR_SET_CHILD_SUBREAPER = 36


def main(runtime_pid: int, argv: list[str]) -> None:
    stop_requests: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda received, _: stop_requests.append(received))
    _adopt_orphans()
    try:
        server = subprocess.Popen(argv)
    except OSError as error:
        sys.exit(f"Cannot run {argv[0]}: {error.strerror}.")
    # Holding the pipes open would hide from each side that the other has gone.
    os.close(0)
    os.close(1)
    # The runtime reads standard error for as long as it wants the server.
    abandoned = select.poll()
    abandoned.register(2, select.POLLERR | select.POLLHUP)
    while server.poll() is None and os.getppid() == runtime_pid and not stop_requests:
        if abandoned.poll(POLL_S * 1000):
            break
    if server.returncode:
        with suppress(OSError):
            os.write(2, f"\nIt exited with status {server.returncode}.\n".encode())
    _end_descendants()


def _adopt_orphans() -> None:
    """On Linux, become the parent of descendants that leave the group, as browsers and daemons do."""
    if sys.platform == "linux":
        with suppress(ImportError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _end_descendants() -> None:
    group = os.getpid()
    os.killpg(group, signal.SIGTERM)
    deadline = time.monotonic() + TERM_GRACE_S
    while _reap() and time.monotonic() < deadline:
        time.sleep(POLL_S / 10)
    while _reap() and (children := _children()):
        for pid in children:
            os.kill(pid, signal.SIGKILL)
        time.sleep(POLL_S / 10)
    os.killpg(group, signal.SIGKILL)  # Where nothing can be adopted this does the work. It ends us too.


def _reap() -> bool:
    """Collect the dead, and return whether a child is left."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
        return True
    return False


def _children() -> list[int]:
    found = []
    for name in os.listdir("/proc") if sys.platform == "linux" else ():
        with suppress(OSError, ValueError, IndexError), open(f"/proc/{int(name)}/stat", "rb") as file:
            if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
