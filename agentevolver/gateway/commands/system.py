"""The server itself."""

from dataclasses import dataclass
from functools import lru_cache

from agentevolver.capability import User
from agentevolver.client import Retired
from agentevolver.protocol import PROTOCOL_VERSION, Call, Commands, Params, command
from agentevolver.runtime import RuntimeInfo

from ..results import Hello
from ..server import Gateway


class RetireParams(Params):
    handover: bool = False
    """A server is taking its place, so connected clients are no reason to stay: they will reconnect."""


@dataclass
class SystemCommands(Commands):
    gateway: Gateway
    info: RuntimeInfo

    @command(role="user", ordered=True)
    async def _command_hello(self, params: Params, call: Call) -> Hello:
        """Say what this server is, and who it takes you for."""
        return _hello(call.user, self.info["sandbox"], self.gateway.commands.methods)

    @command(role="operator")
    async def _command_gateway_retire(self, params: RetireParams, call: Call) -> Retired:
        """Ask a gateway that a local command started to exit now, if it is idle. Any other declines."""
        retire = self.gateway.retire
        return Retired(retired=retire is not None and await retire(params.handover))


@lru_cache(maxsize=256)
def _hello(user: User, sandbox: str, methods: tuple[str, ...]) -> Hello:
    from importlib.metadata import version

    return Hello(
        protocol_version=PROTOCOL_VERSION,
        version=version("agentevolver"),
        sandbox=sandbox,
        methods=methods,
        user=user.name,
        role=user.role,
    )
