"""Agent definitions, the loop, and the model's history."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .declaration import parse_agent as parse_agent
    from .events import CUT_SHORT_NOTICE as CUT_SHORT_NOTICE
    from .events import DEFAULT_AGENT as DEFAULT_AGENT
    from .events import DELTAS as DELTAS
    from .events import TERMINAL as TERMINAL
    from .events import AgentCompleted as AgentCompleted
    from .events import AgentStarted as AgentStarted
    from .events import AttachedText as AttachedText
    from .events import CompactionCompleted as CompactionCompleted
    from .events import CompactionStarted as CompactionStarted
    from .events import HistoryImported as HistoryImported
    from .events import HistoryNoted as HistoryNoted
    from .events import MessageCompleted as MessageCompleted
    from .events import MessageDelta as MessageDelta
    from .events import MessageDiscarded as MessageDiscarded
    from .events import MessageRejected as MessageRejected
    from .events import MessageStarted as MessageStarted
    from .events import TaskBudget as TaskBudget
    from .events import TaskCancelled as TaskCancelled
    from .events import TaskCompleted as TaskCompleted
    from .events import TaskFailed as TaskFailed
    from .events import TaskResumed as TaskResumed
    from .events import TaskStarted as TaskStarted
    from .events import TaskSteered as TaskSteered
    from .events import TaskSubmitted as TaskSubmitted
    from .history import History as History
    from .history import read_branches as read_branches
    from .middleware import middleware_manager as middleware_manager
    from .output import parse_output as parse_output
    from .run import Run as Run
    from .server import Runner as Runner
    from .server import agent_manager as agent_manager
    from .sources import Agents as Agents
    from .types import Agent as Agent
    from .types import BriefingOrder as BriefingOrder
    from .types import Middleware as Middleware
    from .types import Outcome as Outcome
    from .types import TaskError as TaskError
else:
    __getattr__ = lazy_exports(__name__)
