"""The MCP server."""

from .library import Library
from .wire import serve_library

__all__ = ["Library", "serve_library"]
