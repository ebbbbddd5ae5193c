"""What this module's commands answer. Clients import it, so it imports only data."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic_core import to_json

from agentevolver.protocol import Result

from .events import ToolCompleted

MAX_BATCH = 20_000


class ToolInfo(Result):
    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON Schema of its arguments."""
    mutates: bool
    source: str
    version: int | None
    digest: str | None


class ToolAnswer(Result):
    success: bool
    message: str
    data: Any
    version: int | None
    digest: str | None
    call_id: str
    truncated: bool
    """The result was too large for a frame. The call's `tool.completed` event has all of it."""


class ToolAnswers(Result):
    call_id: str
    """The batch's own. Each of its calls has this, a dot and its index."""
    message: str
    """How many succeeded, and the first failures."""
    results: list[ToolAnswer]
    truncated: bool
    """Only the first results fit in a frame. The batch's `tool.completed` event has them all."""


class BatchItem(Result):
    """One result in the `data` of a batch's `tool.completed`, without what would only repeat."""

    success: bool = True
    message: str | None = None
    """Left out where it is the `data` as text."""
    data: Any = None
    version: int | None = None
    """With `digest`, left out unless a rollback had another version than the batch's answer."""
    digest: str | None = None

    @classmethod
    def of(cls, result: ToolCompleted, digest: str | None = None) -> Self:
        other = result.digest != digest
        return cls(
            success=result.success,
            message=None if result.success and result.message == _as_text(result.data) else result.message,
            data=result.data,
            version=result.version if other else None,
            digest=result.digest if other else None,
        )

    def for_code(self) -> dict[str, Any]:
        """Return what `tools.call` makes its value or its error of."""
        if not self.success:
            return {"error": self.message or _as_text(self.data)}
        return {"data": self.message or None if self.data is None else self.data}


def batch_answers(batch: ToolCompleted, count: int) -> Iterator[ToolAnswer]:
    """Yield each call's answer. If the whole batch was refused, each has that refusal."""
    refusal = {"success": False, "message": batch.message}
    items = (BatchItem(**each) for each in (batch.data["results"] if batch.data else [refusal] * count))
    return (
        ToolAnswer(
            success=item.success,
            message=_as_text(item.data) if item.message is None else item.message,
            data=item.data,
            version=item.version or batch.version,
            digest=item.digest or batch.digest,
            call_id=f"{batch.call_id}.{index}",
            truncated=False,
        )
        for index, item in enumerate(items)
    )


def _as_text(data: Any) -> str:
    return data if isinstance(data, str) else to_json(data).decode()
