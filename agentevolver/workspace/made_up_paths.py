"""Models often address a workspace file by an absolute path that they made up. Work out which they mean."""

import os
import re
from pathlib import Path

_USUAL_ROOT = re.compile(
    r"(?:/(?:home|Users)/[^/]+|/root|/tmp|/path/to)?/(?:workspace|workdir|project|repo|app|sandbox|testbed)(?=/|$)"
    r"|/(?:mnt/data|home/user|home/sandbox|path/to)(?=/|$)"
)


def intended(path: Path, root: Path) -> Path | None:
    """Return the workspace path that the absolute `path` stands for, or None if it seems to mean itself."""
    if ".." in path.parts or os.path.lexists(path):
        return None
    if usual := _USUAL_ROOT.match(str(path)):
        return root / str(path)[usual.end() :].lstrip("/")
    parts = path.parts[1:]
    if len(parts) > 1 and os.path.lexists(path.parent):
        return None  # A new file in a real folder: sending it elsewhere would hide the refusal.
    if root.name in parts:
        return root.joinpath(*parts[parts.index(root.name) + 1 :])
    tails = (root.joinpath(*parts[start:]) for start in range(len(parts)))
    return next((tail for tail in tails if os.path.lexists(tail)), None)
