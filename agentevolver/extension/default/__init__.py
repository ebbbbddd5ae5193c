"""The tools by which an agent finds, reads and writes components."""

from .finding import FindComponentTool, ReadComponentTool
from .proposing import ProposeTool

__all__ = ["FindComponentTool", "ProposeTool", "ReadComponentTool"]
