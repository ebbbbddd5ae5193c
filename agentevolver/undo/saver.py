"""Saving the workspace around each call that can write, and asking first where that cannot be done."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace

from agentevolver.approval import Approvals, Ask
from agentevolver.capability import Context, NotFound, Response, Unavailable
from agentevolver.config import Config
from agentevolver.sandbox import Job, Sandbox
from agentevolver.session import Sessions
from agentevolver.store import new_id
from agentevolver.tool import FILE_TOOLS, Ready
from agentevolver.workspace import Workspace

from .recording import Recorder
from .turns import Turns
from .types import Step, UndoSettings, as_text

logger = logging.getLogger(__name__)

MAX_NAMED = 5
SURE_JOB_S = 120
"""A job that ends by itself within this time counts as a long call: what changed meanwhile is its doing."""


@dataclass(frozen=True, slots=True)
class _Covered:
    """In the context of a call whose step also covers the calls that it makes."""

    session_id: str


class WorkspaceSaver:
    def __init__(
        self, turns: Turns, config: Config, sessions: Sessions, approvals: Approvals, sandbox: Sandbox
    ) -> None:
        self._turns = turns
        self._config = config
        self._sessions = sessions
        self._approvals = approvals
        self._sandbox = sandbox
        self._watchers: set[asyncio.Task[None]] = set()

    async def close(self) -> None:
        for watcher in self._watchers:
            watcher.cancel()
        await asyncio.gather(*self._watchers, return_exceptions=True)

    async def around(
        self, ready: Ready, ctx: Context, invoke: Callable[[Context], Awaitable[Response]]
    ) -> Response:
        if (session_id := await self._session_to_save(ready, ctx)) is None:
            return await invoke(ctx)
        given = ready.arguments.get("path") if ready.tool.name in FILE_TOOLS else None
        path = ctx.require(Workspace).relative(given) if given else None
        step = Step(new_id("p"), session_id, ctx.task_id or ctx.call_id or "", "file" if path else "call")
        earlier_jobs = set(self._sandbox.jobs.of(session_id))
        self._turns.running.add(step.id)
        try:
            await self._begin(step, path, ready, ctx)
            response = await invoke(ctx if path else ctx.providing(_Covered(session_id)))
        finally:
            jobs = [job for key, job in self._sandbox.jobs.of(session_id).items() if key not in earlier_jobs]
            note = await self._end(step, ctx, [job for job in jobs if job.alive and not path])
        return response.model_copy(update={"message": f"{response.message}\n[{note}]"}) if note else response

    async def _session_to_save(self, ready: Ready, ctx: Context) -> str | None:
        if not (
            ready.tool.writes_workspace and ctx.session_id and self._config.section(UndoSettings).enabled
        ):
            return None
        if ctx.optional(_Covered) == _Covered(ctx.session_id):
            return None
        try:
            return (await self._sessions.get(ctx.session_id)).id
        except NotFound:  # A trial works in a folder that is thrown away.
            return None

    async def _begin(self, step: Step, path: str | None, ready: Ready, ctx: Context) -> None:
        allowed: set[str] = set()

        def begin(recorder: Recorder) -> Mapping[str, str]:
            uncovered = recorder.save(step, path)
            if uncovered.keys() <= allowed:
                recorder.begin(step, path, _in_words(uncovered))
            return uncovered

        def is_over(other: Step) -> bool:
            return ctx.task_id is not None and other.session_id == step.session_id

        # Saved again after each answer, since the person may have edited files before giving it.
        while True:
            try:
                uncovered = await self._turns.take(
                    ctx.workspace, step.session_id, begin, is_over=is_over, abandon=True
                )
            except Unavailable as error:
                uncovered = {"The workspace": error.message.removesuffix(".")}
            if uncovered.keys() <= allowed:
                return
            await self._ask(uncovered, ready, ctx)
            allowed |= uncovered.keys()

    async def _ask(self, uncovered: Mapping[str, str], ready: Ready, ctx: Context) -> None:
        name, why = ready.tool.name, _in_words(uncovered)
        ask = Ask(
            kind="tool",
            prompt=f"What {name} changes here may be beyond undoing. {why}",
            name=name,
            arguments=ready.call.arguments,
            scope="changes to what is not saved",
            mutates=True,
        )
        subject = f"unsaved:{hashlib.sha256(ascii(sorted(uncovered)).encode()).hexdigest()}"
        await self._approvals.require(ask, subject, ctx, f"{name} needs approval and was not run. {why}")

    async def _end(self, step: Step, ctx: Context, jobs: list[Job], *, sure: bool = False) -> str:
        """Close a step, and return what the model must know. Each job that it started gets a step."""
        following = {job: replace(step, id=new_id("p"), kind="job") for job in jobs}
        self._turns.running.update(each.id for each in following.values())

        def end(recorder: Recorder) -> list[str]:
            recorder.end(step, sure=sure)
            for each in following.values():
                recorder.begin(each, None, "")
            return recorder.put_back

        try:
            if not self._turns.has_archive(ctx.workspace):
                return ""
            put_back = await self._turns.take(ctx.workspace, step.session_id, end)
        except Unavailable as error:
            logger.warning("What a call changed in %s is not recorded yet. %s", ctx.workspace, error)
            return f"What this call changed could not be recorded for undo. {error.message}"
        finally:
            self._turns.running.discard(step.id)
            for job, each in following.items():
                watcher = asyncio.create_task(self._watch(job, each, ctx))
                self._watchers.add(watcher)
                watcher.add_done_callback(self._watchers.discard)
        if not put_back:
            return ""
        names = ", ".join(map(as_text, put_back[:MAX_NAMED]))
        logger.warning("Put back in %s: %s", ctx.workspace, names)
        return f"Put back as before: {names}. Git would run what that says outside the sandbox."

    async def _watch(self, job: Job, step: Step, ctx: Context) -> None:
        began, sure = time.monotonic(), False
        try:
            outcome = await job.wait()
            sure = not (outcome.fault or job.was_stopped) and time.monotonic() - began <= SURE_JOB_S
        except Unavailable as error:
            logger.warning("A job ended in an unknown way. %s", error)
        finally:
            await self._end(step, ctx, [], sure=sure)


def _in_words(uncovered: Mapping[str, str]) -> str:
    named = [f"{as_text(path)} is not saved: {why}." for path, why in sorted(uncovered.items())[:MAX_NAMED]]
    more = len(uncovered) - MAX_NAMED
    return " ".join([*named, *([f"Nor are {more:,} more."] * (more > 0))])
