"""The lines of a script."""

import asyncio
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from ..types import Json, Stop, Usage


@dataclass(frozen=True, slots=True)
class Call:
    """A tool call. Arguments given as a string are sent as they are, valid or not."""

    name: str
    arguments: Json | str = field(default_factory=dict)
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Turn:
    """One streamed reply."""

    text: str = ""
    calls: Sequence[Call] = ()
    _: KW_ONLY
    thinking: str = ""
    signature: str | None = None
    """Of the thinking, on the Messages API. By default a random one."""
    stop: Stop | None = None
    """By default `TOOL_USE` if there are calls, else `END`."""
    usage: Usage = field(default_factory=lambda: Usage(input_tokens=100, output_tokens=20))
    chunks: int = 2
    """How many deltas carry the text, given enough characters. The same goes for the thinking."""
    argument_chunks: int = 2
    interval_s: float = 0
    """The time between events."""
    pause: asyncio.Event | None = None
    """Holds the stream after its first delta until it is set."""
    fault: Literal["error_event", "cut", "early_end"] | None = None
    """What happens in place of the closing events: an error, a dropped connection, or nothing."""

    @property
    def ending(self) -> Stop:
        """The stop reason to report."""
        return self.stop or (Stop.TOOL_USE if self.calls else Stop.END)


@dataclass(frozen=True, slots=True)
class HttpError:
    """A refusal of the request. `code` is the provider's own, such as `insufficient_quota`."""

    status: int
    message: str = "The script refuses this request."
    _: KW_ONLY
    code: str | None = None
    retry_after_s: float | None = None
