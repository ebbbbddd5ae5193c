"""The server itself."""

from functools import cached_property

from agentevolver.capability import Role

from ..dispatch import Call, Commands, command
from ..types import PROTOCOL_VERSION, Params, Result


class Hello(Result):
    protocol_version: int
    version: str
    """The server's release."""
    sandbox: str
    """The level of confinement in force: `bubblewrap`, `landlock` or `process`."""
    methods: tuple[str, ...]
    user: str
    role: Role


class Retired(Result):
    retired: bool


class SystemCommands(Commands):
    @cached_property
    def _version(self) -> str:
        from importlib.metadata import version

        return version("agentevolver")

    @command(role="user", ordered=True)
    async def _command_hello(self, params: Params, call: Call) -> Hello:
        """Say what this server is, and who it takes you for."""
        return Hello(
            protocol_version=PROTOCOL_VERSION,
            version=self._version,
            sandbox=self.runtime.sandbox.level,
            methods=self.gateway.commands.methods,
            user=call.user.name,
            role=call.user.role,
        )

    @command(role="operator")
    async def _command_gateway_retire(self, params: Params, call: Call) -> Retired:
        """Ask a gateway that a local command started to exit now, if it is idle. Any other declines."""
        return Retired(retired=self.gateway.retire is not None and await self.gateway.retire())
