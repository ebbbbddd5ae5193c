"""Providing the gate."""

from agentevolver.runtime import Services

from .examiner import Examiner
from .server import Gate
from .verdicts import Verdicts
from .verifier import Verifier


async def wire(services: Services) -> None:
    for service in (Examiner, Gate, Verdicts, Verifier):
        services.provide(services.call(service))
