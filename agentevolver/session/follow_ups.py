"""Work that follows a task, such as drawing facts from it."""

import asyncio
import logging

from agentevolver.capability import Context, working_for
from agentevolver.model import OwnModel

from .types import AfterTask, Ending

logger = logging.getLogger(__name__)

TIMEOUT_S = 300


class FollowUps:
    def __init__(self) -> None:
        self.hooks: list[AfterTask] = []
        self.call_hooks: list[AfterTask] = []
        """Those that follow a task which is one call, with no agent."""
        self.running: dict[asyncio.Task[None], str | None] = {}
        """The id of the session that each running hook belongs to."""

    def start(self, ctx: Context, ending: Ending, *, one_call: bool) -> None:
        for hook in self.call_hooks if one_call else self.hooks:
            work = asyncio.create_task(_run(hook, ctx, ending))
            self.running[work] = ctx.session_id
            work.add_done_callback(self.running.pop)

    async def cancel(self, session_id: str | None = None) -> None:
        """Stop the follow-up work of one session, or of all."""
        if chosen := [work for work, owner in self.running.items() if session_id in (None, owner)]:
            for work in chosen:
                work.cancel()
            await asyncio.wait(chosen)


async def _run(hook: AfterTask, ctx: Context, ending: Ending) -> None:
    try:
        async with asyncio.timeout(TIMEOUT_S):
            with working_for(ctx.user.name):
                await hook(ctx, ending)
    except Exception:
        logger.exception("The work that follows task %s failed", ctx.task_id)
    finally:
        if own := ctx.optional(OwnModel):
            own.close()
