"""Keeping sessions' packages usable in a home that was moved, or restored somewhere else."""

import os
import re
from contextlib import suppress
from pathlib import Path

from agentevolver.capability import AgentEvolverError
from agentevolver.config import write_private
from agentevolver.workspace import Workspace

from .folders import persistent_folder

LOCATION = Path("sandbox", "location")
"""The file that says where the home was when the paths in its Python environments were written."""
_MAX_SCRIPT_BYTES = 1024 * 1024
_NAMING_PATHS = ("pyvenv.cfg", "bin/*", "lib/*/site-packages/*.pth", "lib/*/site-packages/__editable__*.py")


def follow_move(home: Path) -> None:
    """Rename each workspace's private folder, and correct its scripts. After a crash it is done again."""
    record = home / LOCATION
    old = Path(record.read_text(encoding="utf-8")) if record.exists() else None
    if old == home:
        return
    for folder in [*home.glob("sandbox/workspaces/*")] if old else ():
        with suppress(OSError):
            _move(folder, old or home, home)
    record.parent.mkdir(mode=0o700, exist_ok=True)
    write_private(record, str(home))


def _move(folder: Path, old: Path, home: Path) -> None:
    link = folder / "workspace"
    if (named := link.readlink()).is_relative_to(old) and not named.is_relative_to(home):
        link.unlink()
        link.symlink_to(home / named.relative_to(old))
    workspace = link.resolve()
    target = persistent_folder(home, workspace)
    # The new home stands for itself, since the old one's path may be a part of it.
    moves = {old / folder.relative_to(home): target, home: home, old: home}
    paths = {os.fsencode(f"{before}/"): os.fsencode(f"{after}/") for before, after in moves.items()}
    own = [workspace] if workspace.is_relative_to(home) else []
    for root in (folder, *own):
        for marker in root.glob("*/pyvenv.cfg"):
            _correct(Workspace(root, home), marker.parent, paths)
    folder.rename(target)


def _correct(root: Workspace, environment: Path, paths: dict[bytes, bytes]) -> None:
    """Go through a `Workspace`, since an agent may have put links here."""
    pattern = re.compile(b"|".join(map(re.escape, sorted(paths, key=len, reverse=True))))
    for path in (each for glob in _NAMING_PATHS for each in environment.glob(glob)):
        with suppress(AgentEvolverError):
            text = b"" if path.is_symlink() else root.read(path, max_bytes=_MAX_SCRIPT_BYTES)
            if b"\0" not in text and (moved := pattern.sub(lambda found: paths[found[0]], text)) != text:
                root.write(path, moved)
