"""The `[telemetry]` table."""

from typing import Annotated

from pydantic import Field

from agentevolver.config import Section
from agentevolver.protocol import explained

_Address = Annotated[
    str, Field(pattern=r"^https?://\S+$"), explained("write an address such as http://localhost:4318")
]


class TelemetrySettings(Section):
    table = "telemetry"
    restart_keys = frozenset({"endpoint", "content"})

    endpoint: _Address | None = Field(
        None, description="An OpenTelemetry collector that takes OTLP over HTTP. Default: no traces."
    )
    content: bool = Field(False, description="Put prompts, replies, arguments and results in the traces.")
