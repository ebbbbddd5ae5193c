"""The names of the tools that every host is offered, and what a call answers."""

from dataclasses import dataclass
from typing import Any

PROPOSE = "propose_tool"
MAP = "map_tool"
READ = "read_component"
Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Answer:
    success: bool
    text: str
    data: Any = None
