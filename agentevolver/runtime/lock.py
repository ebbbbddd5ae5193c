"""Keeping a second runtime out of a home."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentevolver.capability import Conflict

POLL_S = 0.1


@contextmanager
def lock_home(home: Path, *, shared: bool = False, wait_s: float = 0) -> Iterator[None]:
    """Hold the home's lock. The system frees it when the process dies, however that happens.

    A cluster's nodes share it, which keeps out a runtime that would run their tasks on its own queue.
    """
    deadline = time.monotonic() + wait_s
    with (home / "runtime.lock").open("a+") as file:
        while True:
            try:
                fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise Conflict(
                        f"Another AgentEvolver is using {home}. "
                        "Stop it, or choose another home, for example with AGENTEVOLVER_HOME."
                    ) from None
                time.sleep(POLL_S)
        yield
