"""Starting traces, where an endpoint is set."""

import logging

from agentevolver.capability import Unavailable, needing_extra
from agentevolver.config import Config
from agentevolver.event import Log
from agentevolver.meter import Meter
from agentevolver.runtime import Services

from .types import TelemetrySettings

logger = logging.getLogger(__name__)


async def wire(services: Services, config: Config, log: Log, meter: Meter) -> None:
    settings = config.section(TelemetrySettings)
    if not (address := _address(settings, config)):
        return
    try:
        with needing_extra("telemetry", "Tracing"):
            from .server import Traces
    except Unavailable as missing:
        if settings.endpoint:
            raise
        logger.warning("%s", missing)  # The standard variables may be set for every program on a machine.
        return
    traces = await services.start(Traces(address, config, content=settings.content))
    log.observe(traces.note_event)
    meter.observers.append(traces.note_request)


def _address(settings: TelemetrySettings, config: Config) -> str | None:
    if not settings.endpoint and (whole := config.variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")):
        return whole
    base = settings.endpoint or config.variable("OTEL_EXPORTER_OTLP_ENDPOINT")
    return base and base.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
