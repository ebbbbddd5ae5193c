"""Asking for a grant, or about a draft, when there is no call to wait for the answer."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import replace

from agentevolver.approval import ApprovalRequested, ApprovalResolved, Approvals, Ask, Decision
from agentevolver.capability import OPERATOR, AgentEvolverError, Context, User
from agentevolver.event import RUNTIME_STREAM, Journal, Log
from agentevolver.store import new_id

logger = logging.getLogger(__name__)

MAX_OPEN_REQUESTS = 100


class OpenRequests:
    """Open approvals. A grant whose approval expires, or is lost to a restart, still waits in the inbox."""

    def __init__(self, log: Log, approvals: Approvals) -> None:
        self._log = log
        self._approvals = approvals
        self._open: dict[str, asyncio.Task[None]] = {}

    async def close(self) -> None:
        for task in self._open.values():
            task.cancel()
        await asyncio.gather(*self._open.values(), return_exceptions=True)

    async def raise_for(
        self, digest: str, ask: Ask, ctx: Context, answered: Callable[[ApprovalResolved], Awaitable[object]]
    ) -> str | None:
        """Ask for a grant, and return the approval's id. `answered` is given the answer."""

        async def ask_for_grant(ctx: Context) -> None:
            await answered(await self._approvals.ask(ask, ctx))

        raised = await self.begin(digest, ask_for_grant, ctx)
        return raised or next(iter(await self._waiting(digest)), None)

    async def begin(
        self, subject: str, work: Callable[[Context], Awaitable[object]], ctx: Context
    ) -> str | None:
        """Start work that may ask, unless the same is open. Return when it asks, with the id, or ends."""
        stream, call_id = ctx.session_id or RUNTIME_STREAM, new_id("c")
        head = await self._log.head(stream)
        if subject in self._open or len(self._open) >= MAX_OPEN_REQUESTS:
            return None
        ctx = replace(ctx, attended=True, task_id=None, call_id=call_id).providing(Journal(self._log, stream))
        asking = self._open[subject] = asyncio.create_task(_logged(subject, work, ctx))
        asking.add_done_callback(lambda _: self._open.pop(subject, None))
        raised = asyncio.create_task(self._raised(stream, head, call_id))
        try:
            await asyncio.wait([asking, raised], return_when=asyncio.FIRST_COMPLETED)
            return raised.result() if raised.done() else None
        finally:
            raised.cancel()

    async def answered(self, digest: str) -> None:
        """If the digest's approval has been answered, wait until the answer has been acted on."""
        if (asking := self._open.get(digest)) and not await self._waiting(digest):
            await asyncio.wait([asking])

    async def respond(self, digest: str, decision: Decision, comment: str, user: User) -> None:
        """Answer every approval that still asks for a digest, once an operator has decided elsewhere."""
        for approval_id in await self._waiting(digest):
            with suppress(AgentEvolverError):
                await self._approvals.respond(approval_id, decision, comment, user)

    async def _raised(self, stream: str, after_seq: int, call_id: str) -> str | None:
        async with aclosing(self._log.follow(stream, after_seq)) as batches:
            async for batch in batches:
                for event in batch:
                    if event.type == ApprovalRequested.type and event.payload["call_id"] == call_id:
                        return str(event.payload["approval_id"])
        return None

    async def _waiting(self, digest: str) -> list[str]:
        requests = [each.request for each in await self._approvals.waiting(OPERATOR)]
        return [request.approval_id for request in requests if _is_for(request, digest)]


async def _logged(subject: str, work: Callable[[Context], Awaitable[object]], ctx: Context) -> None:
    try:
        await work(ctx)
    except AgentEvolverError as error:
        logger.warning("The request for %s led to nothing: %s", subject, error.message)


def _is_for(ask: Ask, digest: str) -> bool:
    return ask.kind == "grant" and ask.arguments.get("digest") == digest
