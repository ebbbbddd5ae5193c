"""Which hosts are reached without asking, and asking a person about any other."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from weakref import WeakValueDictionary

from agentevolver.broker import MAX_HOSTS, Host, NetworkSettings, covering
from agentevolver.capability import Context, Forbidden, InvalidRequest
from agentevolver.config import Config
from agentevolver.event import Fenced, Journal, Log, has_event
from agentevolver.store import Transaction
from agentevolver.tool import HostApprover, HostRequest

from .server import Approvals
from .types import AllowedHost, ApprovalResolved, Ask

_ENDINGS = ("task.completed", "task.failed", "task.cancelled")


class HostApprovals(HostApprover):
    """A host is allowed for the server, a person or a session, and then to every tool that asks here."""

    def __init__(self, approvals: Approvals, log: Log, config: Config) -> None:
        self._approvals = approvals
        self._log = log
        self._config = config
        self._asking: WeakValueDictionary[tuple[str | None, str], asyncio.Lock] = WeakValueDictionary()

    async def allowed(self, owner: str | None, session_id: str | None) -> list[AllowedHost]:
        """Return the server's hosts, this person's or with `None` everyone's, and the session's."""
        rows = await self._log.store.all(
            f"SELECT owner, host FROM allowed_hosts {'WHERE owner = ?' * bool(owner)} ORDER BY owner, host",
            (owner,) if owner else (),
        )
        server, session = self._config.section(NetworkSettings), await self._approvals.modes.hosts(session_id)
        return [
            *(AllowedHost(host=host, scope="server") for host in server.allow_hosts),
            *(AllowedHost(host=row["host"], scope="user", user=row["owner"]) for row in rows),
            *(AllowedHost(host=host, scope="session") for host in session),
        ]

    async def allow_always(self, owner: str, hosts: Iterable[str]) -> None:
        """Let all of a person's sessions reach these hosts, which have been checked."""

        def write(tx: Transaction) -> None:
            for host in hosts:
                tx.execute(
                    "INSERT INTO allowed_hosts (owner, host) VALUES (?, ?) ON CONFLICT DO NOTHING",
                    (owner, host),
                )
            if len(tx.all("SELECT host FROM allowed_hosts WHERE owner = ?", (owner,))) > MAX_HOSTS:
                raise InvalidRequest(f"A person may allow {MAX_HOSTS} hosts. Withdraw some first.")

        await self._log.store.write(write)

    async def withdraw(self, owner: str, hosts: Iterable[str]) -> None:
        for host in hosts:
            await self._log.store.execute(
                "DELETE FROM allowed_hosts WHERE owner = ? AND host = ?", (owner, host)
            )

    async def allows(self, host: Host, ctx: Context, *, by_an_operator: bool = False) -> bool:
        for each in await self.allowed(ctx.user.name, ctx.session_id):
            with suppress(InvalidRequest):  # A session may hold one from before hosts were checked.
                trusted = not by_an_operator or ctx.user.is_operator or each.scope == "server"
                if trusted and covering([each.host], host):
                    return True
        return False

    async def admit(self, request: HostRequest, ctx: Context) -> None:
        host = request.host.as_granted
        # One request at a time, so that allowing the host answers the calls that run beside this one.
        async with self._asking.setdefault((ctx.session_id, host), asyncio.Lock()):
            if await self.allows(request.host, ctx):
                return
            answer = await self._ask(request, ctx)
            if not answer.allowed:
                raise Forbidden(f"{host} needs approval and was not reached. {answer.refusal}")
            if answer.decision == "allow_always":
                await self.allow_always(ctx.user.name, [host])
            elif answer.decision == "allow_session" and ctx.session_id:
                await self._approvals.modes.allow_hosts(ctx.session_id, [host])

    async def _ask(self, request: HostRequest, ctx: Context) -> ApprovalResolved:
        host = request.host.as_granted
        ask = Ask(
            kind="tool",
            prompt=request.reason,
            name=request.tool,
            arguments=request.arguments,
            scope=host,
            host=host,
            mutates=request.by_command,
        )
        if not request.by_command:
            return await self._approvals.ask(ask, ctx)
        await self._approvals.refuse_in_plan(f"A connection to {host}", ctx)
        if not await self._has_ended(ctx):
            with suppress(Fenced):
                answer = await self._approvals.ask(ask, ctx, resumable=False)
                if answer.decision != "cancelled" or not await self._has_ended(ctx):
                    return answer
        # A background job outlives its task, and then asks in the session's own name.
        outside = replace(ctx, task_id=None).providing(Journal(self._log, ctx.require(Journal).stream))
        return await self._approvals.ask(ask, outside)

    async def _has_ended(self, ctx: Context) -> bool:
        stream = ctx.require(Journal).stream
        return ctx.task_id is not None and await self._log.store.read(
            lambda tx: has_event(tx, stream, _ENDINGS, after_seq=0, task_id=ctx.task_id, main_branch=True)
        )
