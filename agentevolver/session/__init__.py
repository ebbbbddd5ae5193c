"""Sessions, their tasks, the embedded queue, cancel and resume."""

from .barring import bar, is_barred, unbar
from .deletion import Deletions
from .export import Place, export_piece
from .folders import copy_entries
from .queries import (
    DueTask,
    TaskPlace,
    advance_turn,
    chosen_workspaces,
    due_tasks,
    due_tasks_in,
    next_task,
    postpone_reminders,
    task_exists,
    task_places,
)
from .queue import EmbeddedQueue
from .server import Sessions
from .spending import charge_user
from .tasks import Tasks
from .types import (
    NEWEST,
    WORKSPACES,
    Cursor,
    Release,
    Session,
    SessionStatus,
    SessionSummary,
    Task,
    TaskQueue,
    TaskSettings,
    TaskStatus,
    TaskSummary,
    WorkspaceSettings,
)
from .worker import Worker

__all__ = [
    "NEWEST",
    "WORKSPACES",
    "Cursor",
    "Deletions",
    "DueTask",
    "EmbeddedQueue",
    "Place",
    "Release",
    "Session",
    "SessionStatus",
    "SessionSummary",
    "Sessions",
    "Task",
    "TaskPlace",
    "TaskQueue",
    "TaskSettings",
    "TaskStatus",
    "TaskSummary",
    "Tasks",
    "Worker",
    "WorkspaceSettings",
    "advance_turn",
    "bar",
    "charge_user",
    "chosen_workspaces",
    "copy_entries",
    "due_tasks",
    "due_tasks_in",
    "export_piece",
    "is_barred",
    "next_task",
    "postpone_reminders",
    "task_exists",
    "task_places",
    "unbar",
]
