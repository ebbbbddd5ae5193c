"""Sessions, their tasks, the embedded queue, cancel and resume."""

from .queue import EmbeddedQueue
from .server import Sessions
from .tasks import Tasks
from .types import Session, SessionCreated, Task, TaskQueue, TaskSettings, TaskStatus
from .worker import Worker

__all__ = [
    "EmbeddedQueue",
    "Session",
    "SessionCreated",
    "Sessions",
    "Task",
    "TaskQueue",
    "TaskSettings",
    "TaskStatus",
    "Tasks",
    "Worker",
]
