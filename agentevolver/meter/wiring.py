"""Providing the meter, and giving the gateway its check of the cap and its metrics."""

from agentevolver.config import Config
from agentevolver.gateway import Gateway
from agentevolver.model import Models
from agentevolver.runtime import Services
from agentevolver.store import Store

from .server import Meter


async def wire(services: Services, store: Store, config: Config, models: Models) -> None:
    meter = await services.start(Meter(store, config, models))
    services.run_in_background(meter.reservations.keep)


async def wire_gateway(gateway: Gateway, meter: Meter) -> None:
    gateway.limits.admit_spending = meter.admit
    gateway.dispatcher.metrics.tallies += meter.tallies.all
