"""The user's home folder, whose dot entries hold keys, and scripts that run at every login."""

import os
from contextlib import suppress
from pathlib import Path


def user_home() -> Path:
    return Path(os.path.realpath(os.path.expanduser("~")))


def holds_user_home(folder: Path) -> bool:
    """Whether a real path is the user's home folder, or one above it."""
    return user_home().is_relative_to(folder)


def hidden_in(folder: Path, home: Path | None = None) -> list[Path]:
    """Return the dot entries of the user's `home`, and what they link to, if `folder` holds it."""
    home = home or user_home()
    if not home.is_relative_to(folder):
        return []
    entries = []
    with suppress(OSError):
        entries = [each for each in home.iterdir() if each.name.startswith(".")]
    targets = (Path(os.path.realpath(each)) for each in entries if each.is_symlink())
    inside = (each for each in targets if each.is_relative_to(folder) and not home.is_relative_to(each))
    return [*entries, *inside]
