"""The tools by which an agent finds, reads and writes components."""

from .finding import FindComponentTool, ReadComponentTool
from .proposing import ProposeTool
from .proposing_kinds import ProposeAgentTool, ProposeEnvironmentTool, ProposeSkillTool

__all__ = [
    "FindComponentTool",
    "ProposeAgentTool",
    "ProposeEnvironmentTool",
    "ProposeSkillTool",
    "ProposeTool",
    "ReadComponentTool",
]
