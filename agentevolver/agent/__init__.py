"""Agent definitions, the loop, and the model's history."""

from .declaration import parse_agent
from .events import (
    DELTAS,
    TERMINAL,
    AgentStarted,
    CompactionCompleted,
    HistoryImported,
    MessageCompleted,
    MessageDelta,
    TaskCancelled,
    TaskCompleted,
    TaskFailed,
    TaskResumed,
    TaskStarted,
    TaskSteered,
    TaskSubmitted,
)
from .history import History, read_branches
from .middleware import middleware_manager
from .output import parse_output
from .run import Run
from .server import Runner, agent_manager
from .sources import Agents
from .types import DEFAULT_AGENT, Agent, Middleware, Outcome, TaskError

__all__ = [
    "DEFAULT_AGENT",
    "DELTAS",
    "TERMINAL",
    "Agent",
    "AgentStarted",
    "Agents",
    "CompactionCompleted",
    "History",
    "HistoryImported",
    "MessageCompleted",
    "MessageDelta",
    "Middleware",
    "Outcome",
    "Run",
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
    "middleware_manager",
    "parse_agent",
    "parse_output",
    "read_branches",
]
