"""Agent definitions, the loop, and the model's history."""

from .declaration import parse_agent
from .events import (
    DELTAS,
    TERMINAL,
    AgentCompleted,
    AgentStarted,
    CompactionCompleted,
    CompactionStarted,
    HistoryImported,
    MessageCompleted,
    MessageDelta,
    MessageDiscarded,
    MessageRejected,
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
from .middleware import middleware_manager
from .offering import LOAD_TOOLS
from .output import parse_output
from .run import Run
from .server import Runner, agent_manager
from .sources import Agents
from .types import DEFAULT_AGENT, DELEGATE, Agent, Middleware, Outcome, TaskError

__all__ = [
    "DEFAULT_AGENT",
    "DELEGATE",
    "DELTAS",
    "LOAD_TOOLS",
    "TERMINAL",
    "Agent",
    "AgentCompleted",
    "AgentStarted",
    "Agents",
    "CompactionCompleted",
    "CompactionStarted",
    "History",
    "HistoryImported",
    "MessageCompleted",
    "MessageDelta",
    "MessageDiscarded",
    "MessageRejected",
    "MessageStarted",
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
