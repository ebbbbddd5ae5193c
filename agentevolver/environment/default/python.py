"""A persistent Python session, confined like the shell and sharing its virtual environment."""

from importlib.resources import files
from typing import Any

from pydantic import PrivateAttr

from agentevolver.capability import Context, Response
from agentevolver.config import Config
from agentevolver.sandbox import Fault, Sandbox, ShellSettings, StatefulWorker
from agentevolver.tool import CommandNetwork, serving

from ..types import Environment, action

INTERRUPT_GRACE_S = 3.0
"""How long code has to obey its time-out before its process, and so its state, is ended."""

# The workspace joins the path only after the interpreter's own imports, which a `json.py` there would break.
_PRELUDE = "import sys; del sys.path[0]; exec(sys.argv.pop())"


class PythonEnvironment(Environment):
    name: str = "python"
    description: str = "The Python session."

    _worker: StatefulWorker | None = PrivateAttr(None)

    @action
    async def run(self, code: str, ctx: Context, restart: bool | None = None) -> Response:
        """Run Python, keeping variables between calls. Install packages with the shell."""
        settings = ctx.require(Config).section(ShellSettings)
        if restart:
            await self.close()
        hosts = CommandNetwork("python_run", {"code": code}, ctx)
        fresh = self._worker is None or not self._worker.alive
        if self._worker is None or fresh:
            await self.close()
            source = files(__package__).joinpath("interpreter.py").read_text(encoding="utf-8")
            calling = files("agentevolver.tool").joinpath("from_code.py").read_text(encoding="utf-8")
            self._worker = await ctx.require(Sandbox).stateful_worker(
                ["python", "-c", _PRELUDE, calling, source],
                hosts.confine(settings.policy(ctx.workspace)),
                session_id=ctx.session_id,
            )
        request = {"code": code, "timeout_s": settings.timeout_s}
        try:
            async with hosts:
                with serving(ctx) as serve:
                    timeout_s = settings.timeout_s + INTERRUPT_GRACE_S
                    reply = await self._worker.ask(request, timeout_s=timeout_s, serve=serve, proxy=hosts)
                await hosts.settle()
        except Fault as fault:
            await self.close()
            notes = [fault.message, "The variables are lost.", *hosts.notes(failed=True)]
            return Response(success=False, message=f"{fault.output}[{' '.join(notes)}]")
        succeeded = reply.value is True
        notes = hosts.notes(failed=not succeeded)
        # After a restart of the server, the model still remembers variables that the session does not.
        if fresh and not succeeded:
            notes.append("This is a new session: no earlier variables exist.")
        note = f"[{' '.join(notes)}]" if notes else ""
        return Response(success=succeeded, message=reply.output + note or "[No output.]")

    async def get_state(self) -> dict[str, Any]:
        if self._worker is None or not self._worker.alive:
            return {"running": False, "variables": {}}
        try:
            return {"running": True, "variables": (await self._worker.ask({})).value}
        except Fault:
            await self.close()
            return await self.get_state()

    async def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            await worker.close()

    async def is_available(self, ctx: Context) -> bool:
        return ctx.require(Sandbox).serves(ctx.user)

    def approval_reason(self, action: str, arguments: dict[str, Any], ctx: Context) -> str | None:
        policy = ctx.require(Config).section(ShellSettings).policy(ctx.workspace)
        return ctx.require(Sandbox).approval_reason(policy)
