"""What an agent is, and how its task can end."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field

from agentevolver.capability import Capability
from agentevolver.model import ModelSettings, Usage

DEFAULT_AGENT = "default"


class Agent(Capability):
    """A prompt, the capabilities that go with it, and its limits."""

    prompt: str = ""
    model: str | None = None
    """`provider:model`. A model named for the task wins; with neither, the configured one answers."""
    settings: ModelSettings = Field(default_factory=ModelSettings)
    tools: list[str] | None = None
    """Names or globs. `None` is every tool that the caller may use; the same holds for the next two."""
    skills: list[str] | None = None
    memories: list[str] | None = None
    max_steps: int = Field(default=100, ge=1)


@dataclass(frozen=True, slots=True)
class Outcome:
    """An agent's answer, and what it cost."""

    text: str
    usage: Usage
    output: Any = None


class TaskError(Exception):
    """The task cannot go on. The message is for the person who asked."""
