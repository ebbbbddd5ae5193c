"""Tools, and the one executor that runs them."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .answers import serving as serving
    from .batch import map_tool as map_tool
    from .callers import MAX_DEPTH as MAX_DEPTH
    from .callers import Caller as Caller
    from .callers import undeclared as undeclared
    from .command_network import CommandNetwork as CommandNetwork
    from .default.diff import unified_diff as unified_diff
    from .default.download import post as post
    from .direct import call_tool as call_tool
    from .events import ToolCompleted as ToolCompleted
    from .events import ToolProgressed as ToolProgressed
    from .events import ToolStarted as ToolStarted
    from .executor import OUTCOME_UNKNOWN as OUTCOME_UNKNOWN
    from .executor import Executor as Executor
    from .from_code import ToolError as ToolError
    from .from_code import channel as channel
    from .from_code import tools as tools
    from .function import as_response as as_response
    from .function import function_tool as function_tool
    from .handle import Handle as Handle
    from .handle import HostApprover as HostApprover
    from .handle import HostRequest as HostRequest
    from .handle import Ready as Ready
    from .handle import Tools as Tools
    from .handle import ToolSource as ToolSource
    from .handle import TrustedTool as TrustedTool
    from .handle import TrustedTools as TrustedTools
    from .handle import VersionedResponse as VersionedResponse
    from .questions import Call as Call
    from .questions import Map as Map
    from .questions import read_question as read_question
    from .results import MAX_BATCH as MAX_BATCH
    from .results import ToolAnswer as ToolAnswer
    from .results import ToolAnswers as ToolAnswers
    from .results import ToolInfo as ToolInfo
    from .results import batch_answers as batch_answers
    from .seen import SeenFiles as SeenFiles
    from .server import tool_manager as tool_manager
    from .signature import Signature as Signature
    from .types import FILE_TOOLS as FILE_TOOLS
    from .types import NAME_PATTERN as NAME_PATTERN
    from .types import Tool as Tool
    from .working_state import background_jobs as background_jobs
    from .working_state import checklist as checklist
else:
    __getattr__ = lazy_exports(__name__)
