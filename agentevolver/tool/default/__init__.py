"""The built-in tools: files, the shell, notes and the web."""

from .finding import GlobTool, GrepTool, ListDirTool
from .notes import ThinkTool, TodoTool
from .reading import ReadFileTool
from .shell import JobTool, ShellTool
from .web import FetchPageTool, WebSearchTool
from .writing import EditFileTool, WriteFileTool

__all__ = [
    "EditFileTool",
    "FetchPageTool",
    "GlobTool",
    "GrepTool",
    "JobTool",
    "ListDirTool",
    "ReadFileTool",
    "ShellTool",
    "ThinkTool",
    "TodoTool",
    "WebSearchTool",
    "WriteFileTool",
]
