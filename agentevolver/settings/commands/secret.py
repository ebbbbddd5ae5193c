"""Saved secrets."""

from dataclasses import dataclass

from pydantic import Field

from agentevolver.capability import Conflict, NotFound
from agentevolver.config import Config, hide_passwords
from agentevolver.protocol import Call, Commands, Id, Params, command
from agentevolver.store import Store

from ..server import SECRETS_LOCK, writing_files
from ..types import SecretEntry, SecretList


class SecretParams(Params):
    name: Id


class SecretSetParams(SecretParams):
    value: str = Field(repr=False)
    replace: bool = True
    """If false, a name that is already saved is refused with `conflict`, so that you can ask first."""


@dataclass
class SecretCommands(Commands):
    config: Config
    store: Store

    @command(role="operator", changes=True, repeatable=True)
    async def _command_secret_set(self, params: SecretSetParams, call: Call) -> SecretEntry:
        """Save a secret, such as a provider's key. No command ever returns its value.

        A key that replaces one from `model.save` keeps its address.
        """
        async with self.store.exclusive(SECRETS_LOCK):
            self.config.reload()
            if not params.replace and params.name in self.config.secrets.names():
                raise Conflict(f"A secret named {params.name} is already saved.")
            with writing_files():
                self.config.secrets.set(params.name, params.value)
        return self._secret(params.name)

    @command(role="operator")
    async def _command_secret_list(self, params: Params, call: Call) -> SecretList:
        """List the names of the saved secrets."""
        return SecretList(secrets=[self._secret(name) for name in self.config.secrets.names()])

    @command(role="operator", changes=True)
    async def _command_secret_delete(self, params: SecretParams, call: Call) -> None:
        """Delete a saved secret."""
        async with self.store.exclusive(SECRETS_LOCK):
            with writing_files():
                if not self.config.secrets.delete(params.name):
                    raise NotFound(f"There is no saved secret named {params.name!r}.")

    def _secret(self, name: str) -> SecretEntry:
        config = self.config
        destination = config.secrets.destination(name)
        return SecretEntry(
            name=name,
            overridden=config.variable(name) is not None,
            address=hide_passwords(destination.address) if destination else None,
        )
