"""Saved secrets."""

from pydantic import Field

from agentevolver.capability import NotFound
from agentevolver.config import hide_passwords

from ..dispatch import Call, Commands, command
from ..types import Id, Params, Result
from .config import writing_files

SECRETS_LOCK = "secrets.json"
"""Held while editing it, since the file's own lock does not reach other machines."""


class SecretParams(Params):
    name: Id


class SecretSetParams(SecretParams):
    value: str = Field(repr=False)


class SecretEntry(Result):
    name: str
    overridden: bool
    """A variable of the same name is used instead."""
    address: str | None
    """For a provider's key that was saved with an address: the only one that it is sent to."""


class SecretList(Result):
    secrets: list[SecretEntry]


class SecretCommands(Commands):
    @command(role="operator", changes=True, repeatable=True)
    async def _command_secret_set(self, params: SecretSetParams, call: Call) -> SecretEntry:
        """Save a secret, such as a provider's key. No command ever returns its value.

        A key that replaces one from `model.save` keeps its address.
        """
        async with self.runtime.store.exclusive(SECRETS_LOCK):
            with writing_files():
                self.runtime.config.secrets.set(params.name, params.value)
        return self._secret(params.name)

    @command(role="operator")
    async def _command_secret_list(self, params: Params, call: Call) -> SecretList:
        """List the names of the saved secrets."""
        return SecretList(secrets=[self._secret(name) for name in self.runtime.config.secrets.names()])

    @command(role="operator", changes=True)
    async def _command_secret_delete(self, params: SecretParams, call: Call) -> None:
        """Delete a saved secret."""
        async with self.runtime.store.exclusive(SECRETS_LOCK):
            with writing_files():
                if not self.runtime.config.secrets.delete(params.name):
                    raise NotFound(f"There is no saved secret named {params.name!r}.")

    def _secret(self, name: str) -> SecretEntry:
        config = self.runtime.config
        destination = config.secrets.destination(name)
        return SecretEntry(
            name=name,
            overridden=config.variable(name) is not None,
            address=hide_passwords(destination.address) if destination else None,
        )
