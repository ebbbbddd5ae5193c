"""What the executor writes in the log."""

import json
from typing import Any

from pydantic import Field

from agentevolver.capability import Attachment
from agentevolver.event import Payload


def _absent(value: object) -> bool:
    return value is None


class ToolStarted(Payload):
    """A call is about to run, or was refused before it could."""

    type = "tool.started"

    call_id: str
    name: str
    arguments: dict[str, Any]
    parent_call_id: str | None = Field(default=None, exclude_if=_absent)
    """The call whose code or batch made this one. A model is told nothing of such a call."""
    batch: int | None = Field(default=None, exclude_if=_absent)
    """For a batch, how many calls it has. They are the `calls` of its `arguments`."""


class ToolProgressed(Payload):
    """How far a batch has come, or a tool that reports its progress."""

    type = "tool.progressed"

    call_id: str
    done: float
    total: float | None
    failed: int = 0
    message: str = ""
    output: str | None = Field(default=None, exclude_if=_absent)
    """The end of what a shell command has printed so far. `done` then counts its bytes."""

    def in_words(self) -> str:
        if self.output is not None:
            return self.output.rstrip().rpartition("\n")[2]
        count = f"{self.done:,.10g}" + (f" of {self.total:,.10g}" if self.total else "")
        failed = f"{self.failed:,} failed" if self.failed else ""
        return ", ".join(filter(None, (count, failed, self.message)))


class ToolCompleted(Payload):
    """The one result of a call."""

    type = "tool.completed"

    call_id: str
    name: str
    success: bool
    message: str
    data: Any = None
    images: tuple[Attachment, ...] = ()
    version: int | None = None
    digest: str | None = None
    duration_ms: int = 0
    parent_call_id: str | None = Field(default=None, exclude_if=_absent)

    @property
    def content(self) -> str:
        """What the model reads."""
        if self.message or self.data is None:
            return self.message
        return json.dumps(self.data, ensure_ascii=False)
