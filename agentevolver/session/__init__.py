"""Sessions, their tasks, the embedded queue, cancel and resume."""

from .deletion import Deletions
from .export import Place, export_piece
from .queue import EmbeddedQueue
from .server import Sessions
from .tasks import Tasks
from .types import NEWEST, WORKSPACES, Cursor, Ending, Session, SessionCreated, SessionStatus, SessionSummary, Task, TaskQueue, TaskSettings, TaskStatus, TaskSummary, WorkspaceSettings
from .worker import Worker

__all__ = ['Deletions', 'Place', 'export_piece', 'EmbeddedQueue', 'Sessions', 'Tasks', 'NEWEST', 'WORKSPACES', 'Cursor', 'Ending', 'Session', 'SessionCreated', 'SessionStatus', 'SessionSummary', 'Task', 'TaskQueue', 'TaskSettings', 'TaskStatus', 'TaskSummary', 'WorkspaceSettings', 'Worker']
