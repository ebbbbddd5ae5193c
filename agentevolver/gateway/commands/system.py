"""The server itself."""

from functools import lru_cache

from agentevolver.capability import Role, User

from ..dispatch import Call, Commands, command
from ..types import PROTOCOL_VERSION, Constant, Params, Result


class Hello(Constant):
    protocol_version: int
    version: str
    """The server's release."""
    sandbox: str
    """The level of confinement in force: `bubblewrap`, `landlock` or `process`."""
    methods: tuple[str, ...]
    user: str
    role: Role


class RetireParams(Params):
    handover: bool = False
    """A server is taking its place, so connected clients are no reason to stay: they will reconnect."""


class Retired(Result):
    retired: bool


class SystemCommands(Commands):
    @command(role="user", ordered=True)
    async def _command_hello(self, params: Params, call: Call) -> Hello:
        """Say what this server is, and who it takes you for."""
        return _hello(call.user, self.runtime.sandbox.level, self.gateway.commands.methods)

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
