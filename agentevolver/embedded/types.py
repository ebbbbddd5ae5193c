"""What a program gives to be run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from agentevolver.agent import Agent
from agentevolver.tool import Tool

AgentLike: TypeAlias = str | Agent | type[Agent]
OnEvent: TypeAlias = Callable[[dict[str, Any]], object]


@dataclass(frozen=True, slots=True)
class RunOptions:
    """Who works, with what, and where."""

    agent: AgentLike
    tools: tuple[Tool | type[Tool], ...]
    team: tuple[Agent | type[Agent], ...]
    model: str | None
    workspace: str | Path | None
    home: str | Path | None
    api_key: str | None = field(default=None, repr=False)
    base_url: str | None = None

    @property
    def is_temporary(self) -> bool:
        """Whether the workspace lies in a temporary home."""
        return self.workspace is None and not self.home
