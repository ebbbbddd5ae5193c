"""Keeping a second runtime out of a home."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentevolver.capability import Conflict


@contextmanager
def lock_home(home: Path) -> Iterator[None]:
    """Hold the home's lock. The system frees it when the process dies, however that happens."""
    with (home / "runtime.lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Conflict(
                f"Another AgentEvolver is using {home}. Stop it, or set AGENTEVOLVER_HOME to another folder."
            ) from None
        yield
