"""Agent definitions, the loop, and the model's history."""

from .events import (
    DELTAS,
    TERMINAL,
    MessageCompleted,
    MessageDelta,
    MessageDiscarded,
    MessageStarted,
    TaskCancelled,
    TaskCompleted,
    TaskFailed,
    TaskResumed,
    TaskStarted,
    TaskSteered,
    TaskSubmitted,
)
from .history import History, read_branches
from .server import Runner, agent_manager
from .types import DEFAULT_AGENT, Agent, Outcome, TaskError

__all__ = [
    "DEFAULT_AGENT",
    "DELTAS",
    "TERMINAL",
    "Agent",
    "History",
    "MessageCompleted",
    "MessageDelta",
    "MessageDiscarded",
    "MessageStarted",
    "Outcome",
    "Runner",
    "TaskCancelled",
    "TaskCompleted",
    "TaskError",
    "TaskFailed",
    "TaskResumed",
    "TaskStarted",
    "TaskSteered",
    "TaskSubmitted",
    "agent_manager",
    "read_branches",
]
