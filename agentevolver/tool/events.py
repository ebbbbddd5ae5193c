"""What the executor writes in the log."""

import json
from typing import Any

from agentevolver.capability import Attachment
from agentevolver.event import Payload


class ToolStarted(Payload):
    """A call is about to run, or was refused before it could."""

    type = "tool.started"

    call_id: str
    name: str
    arguments: dict[str, Any]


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

    @property
    def content(self) -> str:
        """What the model reads."""
        if self.message or self.data is None:
            return self.message
        return json.dumps(self.data, ensure_ascii=False)
