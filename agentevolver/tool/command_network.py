"""The network of one command or Python cell, which asks for each host as it is reached."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from agentevolver.broker import Broker, Host, is_listening
from agentevolver.capability import AgentEvolverError, Context, Forbidden
from agentevolver.sandbox import Policy, Route

from .handle import HostApprover, HostRequest

if TYPE_CHECKING:
    from agentevolver.broker import Tunnels

MAX_ASKED_HOSTS = 16
MAX_NOTES = 8


class CommandNetwork:
    """A command's `Proxy`. A command that makes no connection pays nothing for it."""

    def __init__(self, tool: str, arguments: dict[str, Any], ctx: Context) -> None:
        self.untimed: Callable[[], AbstractContextManager[None]] = nullcontext
        """Stops the command's clock while a person decides."""
        self._tool = tool
        self._arguments = arguments
        self._ctx = ctx
        self._tunnels: Tunnels | None = None
        self._answers: dict[str, str | None] = {}
        """Each host that was asked about, with its refusal if it got one."""
        self._waiting: list[str] = []
        self._late: list[str] = []
        self._closed = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def confine(self, policy: Policy) -> Policy:
        """Give the policy a route to this proxy, unless it has the whole network or could go round."""
        return replace(policy, proxied=not policy.network and self._ctx.require(Broker).enforced)

    def accept(self, connection: socket.socket, route: Route) -> None:
        self._tunnels = self._tunnels or self._ctx.require(Broker).tunnels(self._admit)
        self._tunnels.accept(connection, route)

    async def settle(self) -> None:
        """Wait for the answers that the command itself gave up waiting for."""
        if self._tunnels:
            self._late += [host for host in await self._tunnels.settle() if host in self._answers]

    async def close(self) -> None:
        """End its connections, and withdraw what it still asks."""
        if self._tunnels and not self._closed:
            self._closed = True
            await self._tunnels.close()

    def notes(self, *, failed: bool) -> list[str]:
        """Say what was not reached, since few programs pass on a proxy's reason."""
        refusals = self._tunnels.refusals if self._tunnels else []
        notes = [each.message for each in refusals if failed or each.reason != "unreachable"][:MAX_NOTES]
        if self._late:
            notes.append(f"It gave up before {', '.join(self._late)} was allowed. Run it again.")
        if self._waiting:
            state = "ended while waiting" if self._closed else "is waiting"
            notes.append(f"It {state} for a person to allow {', '.join(self._waiting)}.")
        return notes

    async def _admit(self, host: Host, named: Host | None) -> None:
        approver, name = self._ctx.require(HostApprover), host.as_granted  # type: ignore[type-abstract]
        if await approver.allows(host, self._ctx):
            return
        if refusal := self._answers.get(name):
            raise Forbidden(refusal)
        # A command that polls for its own server to start is not reaching for the machine's.
        if host.is_loopback and not named and not await asyncio.to_thread(is_listening, host.port or 0):
            raise ConnectionRefusedError
        if len(self._answers) >= MAX_ASKED_HOSTS:
            raise Forbidden(f"{name} was not reached: a command may ask for {MAX_ASKED_HOSTS} hosts.")
        self._answers[name] = None
        self._waiting.append(name)
        request = HostRequest(host, self._tool, _reason(host, named), self._arguments, by_command=True)
        try:
            with self.untimed():
                await approver.admit(request, self._ctx)
        except AgentEvolverError as error:
            self._answers[name] = error.message
            raise Forbidden(error.message) from None
        finally:
            if not self._closed:
                self._waiting.remove(name)


def _reason(host: Host, named: Host | None) -> str:
    if named:
        return f"It wants to reach {named.as_granted}, which is at the private address {host.as_granted}."
    where = ", a server on this machine outside the sandbox" * host.is_loopback
    return f"It wants to reach {host.as_granted}{where}, and could send it anything in the workspace."
