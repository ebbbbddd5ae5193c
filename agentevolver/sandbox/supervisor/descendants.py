"""Finding, measuring and ending everything that a child started.

On Linux the supervisor is a subreaper, so an orphan stays its descendant even after `setsid`, and "no child
is left" is proof that nothing is. Elsewhere there is only the child's process group.
"""

import os
import signal
import time
from contextlib import suppress

from .confine import LINUX

TERM_GRACE_S = 1.0
KILL_GRACE_S = 5.0
_PAUSE_S = 0.005


class ProcessTree:
    """One child and its descendants."""

    def __init__(self, child: int) -> None:
        self._child = child
        self.exit_code: int | None = None

    def reap(self) -> bool:
        """Collect the dead, and return whether any member is left."""
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._child:
                    self.exit_code = os.waitstatus_to_exitcode(ended[1])
            return True
        return not LINUX and _send(-self._child, 0)

    def members(self) -> dict[int, int]:
        """Return each living member's resident memory in bytes, by process id."""
        if not LINUX:
            return {self._child: 0}
        children: dict[int, list[tuple[int, int]]] = {}
        for name in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb", buffering=0) as file:
                fields = file.read(1024).rpartition(b")")[2].split()
                children.setdefault(int(fields[1]), []).append((int(name), int(fields[21])))
        found, waiting = {}, [os.getpid()]
        while waiting:
            for pid, pages in children.pop(waiting.pop(), []):
                found[pid] = pages * os.sysconf("SC_PAGE_SIZE")
                waiting.append(pid)
        return found

    def end(self, *, gently: bool) -> list[int]:
        """Signal, wait, kill, wait. Return the members that are still there."""
        if gently and self.reap():
            self._signal(signal.SIGTERM)
            deadline = time.monotonic() + TERM_GRACE_S
            while self.reap() and time.monotonic() < deadline:
                time.sleep(_PAUSE_S)
        deadline = time.monotonic() + KILL_GRACE_S
        while self.reap():
            if time.monotonic() > deadline:
                return sorted(self.members())
            self._signal(signal.SIGKILL)  # Again each time round: a member may have forked meanwhile.
            time.sleep(_PAUSE_S)
        return []

    def _signal(self, number: int) -> None:
        # The whole process group is signalled first, in one call, so that a fork bomb cannot outrun it.
        group_signalled = (self.exit_code is None or not LINUX) and _send(-self._child, number)
        for pid in self.members():
            with suppress(OSError):
                # Many programs take a second SIGTERM to mean that they must not tidy up.
                if number == signal.SIGKILL or not (group_signalled and os.getpgid(pid) == self._child):
                    _send(pid, number)


def _send(pid: int, number: int) -> bool:
    try:
        os.kill(pid, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True
