"""Logging what a command prints while it runs."""

import asyncio
from contextlib import closing

from agentevolver.capability import Context
from agentevolver.config import RedactedStream
from agentevolver.model import with_own_key
from agentevolver.sandbox import CommandResult, Job
from agentevolver.workspace import EnvSecrets

from .progress import Progress

LOOK_EVERY_S = 1.0
SHOWN_CHARS = 2_000


async def wait_showing_output(job: Job, ctx: Context) -> CommandResult:
    """Wait for a job's end. One that is over before the first look logs nothing."""
    if not await _runs_on(job):
        return await job.wait()
    shown_bytes = 0
    with closing(Progress(ctx)) as progress:
        while True:
            if job.output.total_bytes > shown_bytes:
                text, shown_bytes = job.output.text(), job.output.total_bytes
                # Masked before it is cut, and without an end that may be half of a secret.
                redactor = with_own_key(await ctx.require(EnvSecrets).redactor(ctx.workspace), ctx)
                masked = RedactedStream(redactor).feed(text)
                progress.report(shown_bytes, None, output=masked[-SHOWN_CHARS:])
            if not await _runs_on(job):
                return await job.wait()


async def _runs_on(job: Job) -> bool:
    try:
        async with asyncio.timeout(LOOK_EVERY_S):
            await job.wait()
    except TimeoutError:
        return job.alive
    return False
