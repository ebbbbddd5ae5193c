"""Saving what an agent wrote from the removal of a temporary home, and finding it again in a conversation."""

import os
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir, mkdtemp

from agentevolver.model import Message

_PREFIX = "agentevolver-files-"
_NOTE = re.compile(rf"\n\[The files are kept in (.+/{_PREFIX}\w+/[0-9a-f]{{32}})\]\Z")


def moved_out(workspace: Path) -> Path | None:
    """Return the folder's new place, or None if it holds nothing."""
    if not (workspace.is_dir() and any(workspace.iterdir())):
        return None
    # The outer folder is private, so the name of the inner one is known only to those who are told it.
    return workspace.rename(Path(mkdtemp(prefix=_PREFIX)).resolve() / secrets.token_hex(16))


def note(folder: Path) -> str:
    return f"[The files are kept in {folder}]"


def noted_in(messages: Sequence[Message]) -> Path | None:
    """Return the last folder that a result names, if `moved_out` made it. Anyone can write a note."""
    for result in reversed([result for message in messages for result in message.results]):
        if found := _NOTE.search(result.content):
            folder = Path(found[1])
            with suppress(OSError, ValueError):
                in_place = folder.parent.parent == Path(gettempdir()).resolve() and folder.resolve() == folder
                if in_place and folder.is_dir() and folder.parent.stat().st_uid == os.getuid():
                    return folder
    return None
