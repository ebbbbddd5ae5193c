"""What this module's commands answer. Clients import it, so it imports only data."""

from agentevolver.protocol import Result

from .types import Action, MemoryScope


class MemoryScopes(Result):
    scopes: list[MemoryScope]
    next_cursor: str | None


class MemoryPage(Result):
    scope: MemoryScope
    content: str
    """Markdown. A line that ends `(until 2027-01-31)` is left out of prompts after that day."""
    revision: int
    can_undo: bool


class MemoryChange(Result):
    revision: int
    action: Action
    author: str
    """The agent, or the person who edited."""
    created_at: str


class MemoryHistory(Result):
    revisions: list[MemoryChange]
    """The latest hundred, newest first."""


class ClearedMemories(Result):
    cleared: int
    """How many scopes."""
