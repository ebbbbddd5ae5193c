"""Asking a person before a call reaches a host."""

import asyncio
from typing import Any
from weakref import WeakValueDictionary

from agentevolver.capability import Context
from agentevolver.tool import HostApprover

from .server import Approvals
from .types import Ask


class HostApprovals(HostApprover):
    """A host that is allowed for a session is allowed to every tool that asks here."""

    def __init__(self, approvals: Approvals) -> None:
        self._approvals = approvals
        self._asking: WeakValueDictionary[tuple[str | None, str], asyncio.Lock] = WeakValueDictionary()

    async def admit(self, host: str, tool: str, reason: str, arguments: dict[str, Any], ctx: Context) -> None:
        ask = Ask(kind="tool", prompt=reason, name=tool, arguments=arguments, scope=host)
        # One request at a time, so that allowing the host answers the calls that run beside this one.
        async with self._asking.setdefault((ctx.session_id, host), asyncio.Lock()):
            await self._approvals.require(
                ask, f"host:{host}", ctx, f"{host} needs approval and was not reached."
            )
