"""The bench for cases that a candidate's author may not see."""

import logging
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agentevolver.capability import Unavailable

from .types import Bench, Candidate, Family

logger = logging.getLogger(__name__)


@asynccontextmanager
async def hidden_bench(family: Family, candidate: Candidate) -> AsyncIterator[Bench]:
    """Open a bench, without the network, for cases that the author may not see."""
    try:
        async with family.bench(candidate, secret=True) as bench:
            yield bench
    except Exception as error:
        # Its message might quote a case, so the log gets only its kind and its place.
        key, place = candidate.version.key, "".join(traceback.format_tb(error.__traceback__))
        logger.warning("The secret cases of the %s ended with %s\n%s", key, type(error).__name__, place)
        raise Unavailable("The secret cases could not be run, so there is no verdict.") from None
