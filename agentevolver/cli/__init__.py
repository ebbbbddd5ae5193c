"""The `agentevolver` command."""

import atexit
import gc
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
    # So may the source of an editable install. What the server needs from those, `SourceFinder` finds.
    projects, given = _editable_projects(), os.environ.get("PYTHONPATH", "").split(os.pathsep)
    sys.path[:] = [
        entry
        for entry in sys.path
        if not os.path.join(entry, "").startswith(projects)
        or entry in given
        or entry.endswith("site-packages")
        or entry.startswith(os.path.dirname(os.__file__))
    ]

    # Or Python would walk every object of every module on its way out, for up to a second.
    atexit.register(gc.freeze)

    from .server import run

    run(sys.argv[1:])


def _editable_projects() -> tuple[str, ...]:
    """Return their folders. This imports nothing that tries an optional import, as `pathlib` does."""
    import json
    from glob import escape, glob
    from urllib.parse import unquote, urlsplit

    found = []
    for folder in (each for each in sys.path if each.endswith("-packages")):
        for path in glob(f"{escape(folder)}/*.dist-info/direct_url.json"):
            try:
                with open(path, "rb") as file:
                    origin = json.load(file)
                if origin["dir_info"]["editable"]:
                    found.append(os.path.join(unquote(urlsplit(origin["url"]).path), ""))
            except (OSError, ValueError, LookupError, TypeError):
                continue
    return tuple(found)
