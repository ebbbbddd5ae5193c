"""Getting one reply into the log. This is the only layer that retries."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from agentevolver.meter import Account, CapReached, MeteredModel, Purpose
from agentevolver.model import ModelError, OnDelta, Reply, Request
from agentevolver.store import new_id
from agentevolver.tool import Executor, Handle

from .deltas import DeltaMerger
from .events import MessageCompleted, MessageDiscarded, MessageStarted
from .middleware import layers, through
from .offering import CALL_TOOL, real_call
from .output import fits
from .prompting import current_prompt
from .run import Run
from .text_calls import with_text_calls
from .types import AgentSettings, TaskError

logger = logging.getLogger(__name__)

MAX_BACKOFF_S = 60.0
MAX_RETRY_AFTER_S = 300.0
LARGE_TOKENS = 100_000
"""A request is large from here on, or from half of the window if that is less."""
ASSUMED_WINDOW_TOKENS = 16_000


async def get_reply(run: Run, executor: Executor) -> None:
    """Post a `message.completed`, or a `message.discarded` which says that the window is full."""
    history, journal = run.history, run.journal
    offered = await executor.tools.offered(run.ctx.providing(run))

    async def attempt(message_id: str) -> None:
        prompt = await current_prompt(run, executor, offered)
        stuck = is_stuck(run, offered)
        journal.stage(MessageStarted(message_id=message_id, model=run.model.id, read_seq=history.read_seq))
        deltas = DeltaMerger(journal, message_id, journal.log.redactor_of(journal.task_id))
        try:
            request = Request(
                prompt.system, history.context(), prompt.fixed.tools, run.agent.settings, may_call=not stuck
            )
            reply = await ask_model(run, message_id, request, deltas.add)
        except ModelError as error:
            if await _may_be_overflow(run, error):
                raise ModelError(error.message, "overflow") from error
            raise
        finally:
            deltas.close()
        if not stuck:
            names = callable_in(reply.message.text, run, offered)
            reply = with_text_calls(reply, names, request.messages, asked=history.asked_about_call)
        run.sent = tuple(map(real_call, reply.message.calls))
        journal.post(
            MessageCompleted(
                message_id=message_id,
                message=reply.message,
                stop=reply.stop,
                usage=reply.usage,
                detail=reply.detail,
            )
        )

    await with_retries(run, attempt)


async def _may_be_overflow(run: Run, error: ModelError) -> bool:
    """Whether a refusal in words that we do not know is worth one summary, since the request was large."""
    history = run.history
    if error.kind != "invalid" or history.compactions or len(history.messages) < 2:
        return False
    if "HTTP 404" in error.message:
        return False
    window = await run.model.context_window() or ASSUMED_WINDOW_TOKENS
    return history.conversation.tokens >= min(window / 2, LARGE_TOKENS)


def is_stuck(run: Run, offered: Sequence[Handle]) -> bool:
    """Whether the model only repeats calls that have worked. Allowed no call, such a model answers.

    Other tools may be polled, so this holds only for proposals and for evolved tools with no effect or host.
    """
    recurring = run.history.recurring
    return bool(recurring) and recurring <= {
        tool.name
        for tool in offered
        if tool.repeatable
        and not tool.reads_hosts
        and (tool.source in ("evolved", "draft") or tool.name.startswith("propose_"))
    }


def callable_in(text: str, run: Run, offered: Sequence[Handle]) -> set[str]:
    """Return the tools that JSON in this text might be calling. An answer of the shape asked for is data."""
    if not offered or fits(run.agent.output_schema, text):
        return set()
    return {CALL_TOOL, *(tool.name for tool in offered)}


async def ask_model(
    run: Run, message_id: str, request: Request, on_delta: OnDelta, purpose: Purpose | None = None
) -> Reply:
    """Ask once, through the run's middleware. The purpose is the run's own unless one is given."""
    model = replace(run.model, account=Account.of(run.ctx, purpose)) if purpose else run.model
    ask = partial(model.reply, on_delta=on_delta, on_loss=partial(run.spending.note_loss, message_id))
    hooks = [layer.call_model for layer in layers(run.middleware)]
    try:
        return await through(hooks, Reply, run.ctx, request, ask)
    except (ModelError, TaskError):
        raise
    except Exception as error:
        logger.exception("A middleware or provider of %s crashed", run.agent.name)
        raise TaskError(f"A middleware or provider failed with {type(error).__name__}: {error}") from error


async def with_retries(run: Run, attempt: Callable[[str], Awaitable[None]]) -> bool:
    """Make attempts, each under a new message id, and log those that fail.

    Return `True` once one succeeds, and `False` if the request is too long. Otherwise raise `TaskError`.
    """
    failures, curable = 0, {"replay", "image"}
    while True:
        message_id = new_id("m")
        try:
            await attempt(message_id)
            return True
        except ModelError as caught:
            error = caught
        failures += 1
        wait_s = _wait_s(error, failures, run.settings)
        if error.kind in curable:
            # On reading this failure, the history drops what the provider no longer accepts.
            curable.remove(error.kind)
            wait_s = 0
        elif wait_s is None and (fallback := await _fallback(run, error)):
            run.model, wait_s, failures = fallback, 0, 0
        run.journal.post(
            MessageDiscarded(
                message_id=message_id,
                reason=error.message,
                retry_in_s=wait_s,
                kind=error.kind,
                usage=run.spending.lost.pop(message_id, None),
            )
        )
        if error.kind == "overflow":
            return False
        await run.catch_up()
        if wait_s is None:
            raise TaskError(error.message) from error
        await asyncio.sleep(wait_s)


def _wait_s(error: ModelError, failures: int, settings: AgentSettings) -> float | None:
    """Return how long to wait before asking the same model again, or `None` if that is no use."""
    if error.kind != "transient" or failures >= settings.max_attempts:
        return None
    if error.retry_after_s is not None:
        return error.retry_after_s if error.retry_after_s <= MAX_RETRY_AFTER_S else None
    return round(min(settings.backoff_s * 2.0 ** (failures - 1), MAX_BACKOFF_S) * random.uniform(0.5, 1), 2)


async def _fallback(run: Run, error: ModelError) -> MeteredModel | None:
    if run.model.own:  # The fallback would answer at the operator's cost, and from another address.
        return None
    # A bad key or request is a mistake that a person should hear of, and another model would hide it.
    spec = None if isinstance(error, CapReached) else run.config.settings.fallback_model
    if error.kind in ("transient", "quota") and spec not in (None, run.model.id):
        with suppress(ModelError):
            return await run.model.meter.model(spec, run.model.account, run.journal)
        logger.warning("The fallback model %s is not set up, so it was not tried.", spec)
    return None
