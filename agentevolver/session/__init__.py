"""Sessions, their tasks, the embedded queue, cancel and resume."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .barring import bar as bar
    from .barring import barred_users as barred_users
    from .barring import is_barred as is_barred
    from .barring import unbar as unbar
    from .deletion import Deletions as Deletions
    from .passages import hide_tasks as hide_tasks
    from .queries import DueTask as DueTask
    from .queries import TaskOrigin as TaskOrigin
    from .queries import advance_turn as advance_turn
    from .queries import due_tasks as due_tasks
    from .queries import due_tasks_in as due_tasks_in
    from .queries import has_sessions as has_sessions
    from .queries import next_task as next_task
    from .queries import postpone_reminders as postpone_reminders
    from .queries import task_exists as task_exists
    from .queries import task_origins as task_origins
    from .results import Cancelled as Cancelled
    from .results import ContextUse as ContextUse
    from .results import EventPage as EventPage
    from .results import FileTree as FileTree
    from .results import SessionInfo as SessionInfo
    from .results import SessionMatches as SessionMatches
    from .results import SessionPage as SessionPage
    from .results import Submitted as Submitted
    from .results import TaskInfo as TaskInfo
    from .results import TaskPage as TaskPage
    from .selecting import ENDINGS as ENDINGS
    from .selecting import all_sessions as all_sessions
    from .selecting import choose_folder as choose_folder
    from .selecting import choose_model as choose_model
    from .selecting import find_session as find_session
    from .selecting import latest_events as latest_events
    from .selecting import open_session as open_session
    from .selecting import recent_cursor as recent_cursor
    from .selecting import whole_event as whole_event
    from .selecting import whole_events as whole_events
    from .server import Sessions as Sessions
    from .tasks import Tasks as Tasks
    from .turns import TaskTurns as TaskTurns
    from .types import SCHEDULED as SCHEDULED
    from .types import SCRATCH as SCRATCH
    from .types import WORKSPACES as WORKSPACES
    from .types import Release as Release
    from .types import Session as Session
    from .types import SessionRenamed as SessionRenamed
    from .types import Task as Task
    from .types import TaskSettings as TaskSettings
    from .worker import TaskWorker as TaskWorker
else:
    __getattr__ = lazy_exports(__name__)
