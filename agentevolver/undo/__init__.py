"""Saving a workspace before each call that can write, and taking a task's changes back."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .archive import back_up_saved_files as back_up_saved_files
    from .display import count_undone as count_undone
    from .display import describe_undo as describe_undo
    from .display import show_changes as show_changes
    from .results import TaskChanges as TaskChanges
    from .results import Undone as Undone
    from .server import Undo as Undo
    from .types import SAVED as SAVED
    from .types import FilesAround as FilesAround
    from .types import TaskUndone as TaskUndone
else:
    __getattr__ = lazy_exports(__name__)
