"""What `task.changes` and `task.undo` answer."""

from typing import Literal

from agentevolver.protocol import Result

ASK_ALONE = "Ask for this file alone to get its diff."


class ChangedFile(Result):
    path: str
    """A repository's own files are one entry, its `.git`."""
    change: Literal["added", "modified", "deleted"]
    undone: bool = False
    diff: str | None = None
    """A unified diff, if that was asked for and the file is text."""
    note: str = ""
    """What a diff does not show, or why there is none."""


class TaskChanges(Result):
    task_id: str | None
    """Null if only a session was named, and nothing has changed its files."""
    files: list[ChangedFile]
    count: int
    """How many there are. A very long list of `files` is cut short."""
    uncovered: list[str]
    """What undo cannot bring back, in sentences."""


class Undone(Result):
    task_id: str
    restored: list[str]
    restored_count: int
    """How many there are. A very long list is cut short."""
    removed: tuple[str, ...] = ()
    """Those of `restored` that were deleted, such as a file that the task had created."""
    removed_count: int = 0
    conflicts: list[str]
    """The files that were left alone."""
    conflict_count: int
    reasons: dict[str, str]
    """Why, for each of the `conflicts`."""
    uncovered: list[str]
