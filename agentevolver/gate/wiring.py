"""Providing the gate."""

from agentevolver.runtime import Services

from .examiner import Examiner
from .later import LaterChecks
from .neighbours import Neighbours
from .rulings import Rulings
from .second_authors import SecondAuthors
from .second_opinions import SecondOpinions
from .server import Gate
from .verdicts import Verdicts
from .verifier import Verifier


async def wire(services: Services) -> None:
    for service in (
        Examiner,
        SecondAuthors,
        SecondOpinions,
        Neighbours,
        Gate,
        Verdicts,
        Rulings,
        Verifier,
        LaterChecks,
    ):
        services.provide(services.call(service))
