"""This module's settings and events, and what is known of a file and of a change to it."""

import stat
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, NamedTuple

from pydantic import Field

from agentevolver.config import Section
from agentevolver.event import Payload

SAVED = "undo"
"""The home's folder of saved files."""
MB = 1024 * 1024
ROOT = "."
"""The path of the workspace folder itself, whose mode can change too."""
OUTER = "../.git"
"""The path that stands for the git folder of a worktree or a subfolder, wherever it is outside."""


class UndoSettings(Section):
    table = "undo"

    enabled: bool = Field(True, description="Whether files are saved before each call that can write.")
    max_mb: int = Field(2048, ge=1, description="The most that is saved for one workspace.")
    max_total_mb: int = Field(20_480, ge=1, description="The most that is kept for all workspaces.")
    max_file_mb: int = Field(256, ge=1, description="The largest file that is saved.")
    max_files: int = Field(200_000, ge=1, description="The most files and folders saved for one workspace.")
    keep_days: float = Field(30, gt=0, le=36_500, description="How long a task can be undone.")
    leave_out: tuple[str, ...] = Field((), description="Names of more folders that can be rebuilt.")


class TaskUndone(Payload):
    """Someone put back files that a task had changed or, with `redo`, took that back."""

    type = "task.undone"

    undo_id: str
    task_id: str
    redo: bool
    count: int
    paths: tuple[str, ...]
    """The first of them."""


class Kept(IntEnum):
    SAVED = 0
    UNSAVED = 1
    """It is past a bound, or cannot be read."""
    LEFT_OUT = 2
    """It is a folder that can be rebuilt."""


class Entry(NamedTuple):
    """A file, folder, link or named pipe at one moment."""

    mode: int
    kept: Kept
    size: int
    modified_ns: int
    uid: int
    gid: int
    content: bytes = b""
    """The digests of its chunks, in order."""


def is_folder(entry: Entry | None) -> bool:
    return entry is not None and stat.S_ISDIR(entry.mode)


def is_saved(entry: Entry | None) -> bool:
    """Whether it can be brought back, as the absence of a file always can."""
    return entry is None or entry.kept is Kept.SAVED


def same(one: Entry | None, other: Entry | None) -> bool:
    if one is None or other is None:
        return one is other
    if one.mode != other.mode or is_folder(one):
        return one.mode == other.mode
    if is_saved(one) and is_saved(other):
        return one.content == other.content
    return (one.size, one.modified_ns) == (other.size, other.modified_ns)


class Change(NamedTuple):
    path: str
    before: Entry | None
    after: Entry | None
    time_ns: int = 0
    unsure: bool = False
    """Someone else could have made it."""
    number: int = 0
    """Its place among all of a workspace's changes."""


StepKind = Literal["call", "file", "job", "undo", "redo", "outside"]
"""A `file` step is a call that touches one known path. `outside` is whatever no task did."""


@dataclass(frozen=True, slots=True)
class Step:
    """The cause of some changes: a call, a job, an undo, or someone outside."""

    id: str
    session_id: str
    task_id: str
    """For a call outside any task, this is the call's id."""
    kind: StepKind
    began_ns: int = 0
    state: Literal["open", "untold", "done", "expired"] = "open"
    """An undo is `untold` from when its files are in place until the session's log says so."""
    uncovered: str = ""


class FilesAround(NamedTuple):
    """Some of a workspace's files as they were before a task, and those that it wrote as it left them."""

    before: dict[str, bytes]
    written: dict[str, bytes]


class NotSaved(Exception):
    """Nothing of the workspace could be saved, for the reason given."""


def folders_above(path: str) -> list[str]:
    """Return `a` and `a/b` for `a/b/c`."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(2 if parts[0] == ".." else 1, len(parts))]


def as_text(path: str) -> str:
    """Write out the bytes of a name that are not UTF-8."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")
