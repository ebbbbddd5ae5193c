"""The `agentevolver` command."""

import os
import sys

__all__ = ["main"]


def main() -> None:
    """Run the command line."""
    # The current folder may be an agent's workspace, and its `openai.py` must never be imported.
    try:
        here = os.path.realpath(".")
    except FileNotFoundError:
        here = ""
    sys.path[:] = [
        entry
        for entry in sys.path
        if os.path.isabs(entry) and (os.path.realpath(entry) != here or entry.endswith("site-packages"))
    ]

    from .server import run

    run(sys.argv[1:])
