"""Getting one reply into the log. This is the only layer that retries."""

import asyncio
import itertools
import random

from agentevolver.config import Config
from agentevolver.model import ModelError, Request
from agentevolver.store import new_id

from .deltas import Deltas
from .events import MessageCompleted, MessageDiscarded, MessageStarted
from .run import Run
from .types import TaskError

MAX_ATTEMPTS = 5
MAX_WAIT_S = 60.0


async def get_reply(run: Run, request: Request) -> None:
    """Post a `message.completed`, after a `message.discarded` for each failed attempt."""
    for attempt in itertools.count(1):
        message_id = new_id("m")
        run.journal.post(
            MessageStarted(message_id=message_id, model=run.model.id, read_seq=run.history.read_seq)
        )
        try:
            await _attempt(run, request, message_id)
            return
        except ModelError as error:
            wait_s = _wait_s(error, attempt)
            await run.journal.append(
                MessageDiscarded(message_id=message_id, reason=error.message, retry_in_s=wait_s)
            )
            if wait_s is None:
                raise TaskError(error.message) from error
            await asyncio.sleep(wait_s)


async def _attempt(run: Run, request: Request, message_id: str) -> None:
    deltas = Deltas(run.journal, message_id, run.ctx.require(Config).redactor)
    try:
        reply = await run.model.reply(request, deltas.add)
    finally:
        deltas.close()
    run.journal.post(
        MessageCompleted(
            message_id=message_id,
            message=reply.message,
            stop=reply.stop,
            usage=reply.usage,
            detail=reply.detail,
        )
    )


def _wait_s(error: ModelError, attempt: int) -> float | None:
    if error.kind != "transient" or attempt == MAX_ATTEMPTS:
        return None
    if error.retry_after_s is not None:
        return min(error.retry_after_s, MAX_WAIT_S)
    return round(min(2.0 ** (attempt - 1), MAX_WAIT_S) * random.uniform(0.5, 1), 2)
