"""`shell`, and `job` for commands that run in the background or print more than fits."""

import asyncio
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from agentevolver.capability import Conflict, Context, InvalidRequest, NotFound, Response
from agentevolver.config import Config
from agentevolver.sandbox import CommandResult, Job, Sandbox, ShellSettings

from ..command_network import CommandNetwork
from ..live_output import wait_showing_output
from ..types import Tool
from .prefixes import prefixes_of

MAX_RUNNING_JOBS = 8
MAX_KEPT_LOGS = 32
_SHOWN_COMMAND_CHARS = 80


class ShellTool(Tool):
    name: str = "shell"
    description: str = (
        "Run a bash command in the workspace. Set `background` for long jobs, "
        "`network` only if HTTP is not enough."
    )

    async def is_available(self, ctx: Context) -> bool:
        return ctx.require(Sandbox).serves(ctx.user)

    def approval_reason(self, arguments: dict[str, Any], ctx: Context) -> str | None:
        network = "The command asks for the whole network." if arguments.get("network") else None
        policy = ctx.require(Config).section(ShellSettings).policy(ctx.workspace)
        return " ".join(filter(None, (ctx.require(Sandbox).approval_reason(policy), network))) or None

    def approval_prefixes(self, arguments: dict[str, Any]) -> tuple[str, ...]:
        return prefixes_of(arguments["command"])

    async def __call__(
        self,
        command: str,
        ctx: Context,
        timeout_s: float | None = None,
        network: bool | None = None,
        background: bool | None = None,
    ) -> Response:
        sandbox, settings = ctx.require(Sandbox), ctx.require(Config).section(ShellSettings)
        if timeout_s is None:
            timeout_s = settings.max_timeout_s if background else settings.timeout_s
        elif not 0 < timeout_s <= settings.max_timeout_s:
            raise InvalidRequest(f"timeout_s is in seconds, above 0 and at most {settings.max_timeout_s:g}.")
        if background:
            _check_room_for_a_job(sandbox, ctx)
        job_id = secrets.token_hex(3)
        log = sandbox.logs(ctx.workspace) / f"{job_id}.log"
        hosts = CommandNetwork(self.name, {"command": command}, ctx)
        job = await sandbox.spawn(
            ["/bin/bash" if os.path.exists("/bin/bash") else "sh", "-c", command],
            hosts.confine(settings.policy(ctx.workspace, network=bool(network))),
            timeout_s=timeout_s,
            session_id=ctx.session_id,
            log=log,
            proxy=hosts,
        )
        hosts.untimed = job.untimed
        if background:
            job.afterwards = hosts.close
            _keep(job_id, job, log, ctx)
            return Response(message=f"Started job {job_id}.", data={"job": job_id, "running": True})
        truncated = False
        try:
            outcome = await wait_showing_output(job, ctx)
            truncated = outcome.truncated
            await hosts.settle()
        finally:
            await asyncio.gather(job.close(), hosts.close())
            if not truncated:
                log.unlink(missing_ok=True)
        notes, data = _notes(job, outcome) + hosts.notes(failed=not outcome.ok), _summary(outcome)
        if truncated:
            _keep(job_id, job, log, ctx)
            notes.append(
                f"The full output is in {log}: search it with the shell, or page it as job {job_id}."
            )
            data["job"] = job_id
        return Response(success=outcome.ok, message=_joined(outcome.output, notes), data=data)


class JobTool(Tool):
    name: str = "job"
    description: str = "Read the output of a shell job, wait for it or stop it."

    async def is_available(self, ctx: Context) -> bool:
        return ctx.require(Sandbox).serves(ctx.user)

    async def __call__(
        self,
        id: str,
        ctx: Context,
        action: Literal["read", "wait", "stop"] = "read",
        offset: int | None = None,
    ) -> Response:
        settings = ctx.require(Config).section(ShellSettings)
        jobs = ctx.require(Sandbox).jobs.of(ctx.session_id)
        if id not in jobs:
            known = "; ".join(f"{key} ({job.argv[-1][:_SHOWN_COMMAND_CHARS]})" for key, job in jobs.items())
            raise NotFound(f"There is no job {id[:32]!r}; a restart ends them all. Jobs: {known or 'none'}.")
        if (offset or 0) < 0:
            raise InvalidRequest("offset counts bytes, and cannot be negative.")
        job = jobs[id]
        if action == "stop":
            await job.stop()
        elif action == "wait":
            with suppress(TimeoutError):
                await asyncio.wait_for(job.wait(), settings.timeout_s)
        # Asked before reading, or it might print its last lines and end in between.
        outcome = None if job.alive else await job.wait()
        text, following, more = await asyncio.to_thread(_page, job.log, offset or 0, settings.output_bytes)
        notes = (_notes(job, outcome) or [job.explain()]) if outcome else ["It is still running."]
        if isinstance(job.proxy, CommandNetwork):
            notes += job.proxy.notes(failed=not (outcome and outcome.ok))
        if outcome and outcome.output_bytes and not (job.log and job.log.exists()):
            notes.append(f"Its output is gone: a workspace keeps only its {MAX_KEPT_LOGS} newest logs.")
        if more or not outcome:
            notes.append(f"Read on with offset={following}.")
        data = {"job": id, "running": not outcome, "next_offset": following} | (
            _summary(outcome) if outcome else {}
        )
        success = outcome is None or outcome.ok or (action == "stop" and not outcome.survivors)
        return Response(success=success, message=_joined(text, notes), data=data)


def _check_room_for_a_job(sandbox: Sandbox, ctx: Context) -> None:
    if ctx.session_id is None:
        raise InvalidRequest("A background job needs a session to belong to.")
    running = [job_id for job_id, job in sandbox.jobs.of(ctx.session_id).items() if job.alive]
    if len(running) >= MAX_RUNNING_JOBS:
        raise Conflict(f"{len(running)} jobs are running already. Stop one of {', '.join(running)} first.")


def _keep(job_id: str, job: Job, log: Path, ctx: Context) -> None:
    jobs = ctx.require(Sandbox).jobs
    if ctx.session_id:
        jobs.add(ctx.session_id, job_id, job, ctx.asked_by or ctx.user.name)
    growing = jobs.growing_logs()
    with suppress(OSError):
        for old in sorted(set(log.parent.glob("*.log")) - growing, key=os.path.getmtime)[:-MAX_KEPT_LOGS]:
            old.unlink()


def _page(log: Path | None, offset: int, max_bytes: int) -> tuple[str, int, bool]:
    """Return some of a log, where the rest begins, and whether there is any yet."""
    if log is None or not log.exists():
        return "", offset, False
    with log.open("rb") as file:
        file.seek(min(offset, log.stat().st_size))
        data = file.read(max_bytes)
        more = bool(file.read(1))
    if more:
        data = data[: data.rfind(b"\n") + 1] or data
    return data.decode(errors="replace"), offset + len(data), more


def _notes(job: Job, outcome: CommandResult) -> list[str]:
    notes = [] if outcome.ok else [job.explain()]
    if outcome.strays:
        notes.append("What it left running was stopped. Use `background` instead of `&`.")
    if outcome.survivors:
        notes.append(f"These processes could not be stopped: {', '.join(map(str, outcome.survivors))}.")
    return notes


def _summary(outcome: CommandResult) -> dict[str, Any]:
    return {
        "exit_code": outcome.exit_code,
        "output_bytes": outcome.output_bytes,
        "stopped_for": outcome.fault,
    }


def _joined(output: str, notes: list[str]) -> str:
    if not notes:
        return output or "[No output.]"
    text = output.removesuffix("\n")
    return f"{text}\n[{' '.join(notes)}]".removeprefix("\n")
