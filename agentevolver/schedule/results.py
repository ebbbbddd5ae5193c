"""What the `schedule.*` commands answer."""

from typing import Literal

from agentevolver.model import Usage
from agentevolver.protocol import Result

from .types import Cause, Fields, RunStatus


class DeliveryState(Result):
    status: Literal["pending", "sent", "failed"]
    attempts: int
    error: str | None


class RunInfo(Result):
    run_id: str
    cause: Cause
    due_at: str
    due_count: int
    """More than 1 where one `missed` entry stands for a long downtime, from `due_at` on."""
    status: RunStatus
    waiting: bool
    """Whether it has put a request to a person, who has not answered."""
    session_id: str | None
    task_id: str | None
    started_at: str | None
    """Null while a webhook's run waits for those before it."""
    finished_at: str | None
    result: str
    """The start of its answer or its error, or why it did not run."""
    usage: Usage
    delivery: DeliveryState | None
    repair_session_id: str | None


class RunPage(Result):
    runs: list[RunInfo]
    next_cursor: str | None


class ScheduleInfo(Result, Fields):
    schedule_id: str
    name: str
    owner: str
    created_at: str
    when: str
    """Its timing, in words."""
    paused: bool
    paused_reason: str | None
    next_at: str | None
    hook_path: str | None
    """Where its webhook is, on the HTTP port."""
    failures: int
    """How many runs in a row have failed."""
    delivery_error: str | None
    """Why the last delivery was given up, if it was."""
    usage: Usage
    """Of all its runs, pruned ones included."""
    last_run: RunInfo | None
    """The one that is going, or else the last that ran."""


class SavedSchedule(ScheduleInfo):
    secret: str | None = None
    """What its webhook's sender signs with. It is shown only when the server has just made it."""
    delivery_secret: str | None = None
    """What signs its deliveries to a `url`. It is shown likewise."""


class SchedulePage(Result):
    schedules: list[ScheduleInfo]
    next_cursor: str | None


class Preview(Result):
    times: list[str]
    """In ISO 8601, with the time zone's offset."""
    when: str
