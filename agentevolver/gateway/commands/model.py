"""The providers, and trying one before it is saved."""

from pydantic import Field

from agentevolver.capability import Conflict
from agentevolver.model import (
    Probe,
    ProviderInfo,
    check_model_setting,
    destination_for,
    find_address,
    provider_of,
)
from agentevolver.tour import Tour

from ..dispatch import Call, Commands, command
from ..types import Id, Params, Result
from .config import writing_files
from .secret import SECRETS_LOCK


class ProviderList(Result):
    model: str
    """The default model."""
    configured: bool
    """Whether its provider has what it needs."""
    providers: list[ProviderInfo]


class ModelTestParams(Params):
    model: Id | None = None
    """By default, the default model."""
    key: str | None = Field(None, max_length=16_384, repr=False)
    """A key to try in place of the saved one. It is not saved."""
    base_url: str | None = Field(None, max_length=2048)
    """An address to try in place of the present one. The saved key is not sent to another address.

    Empty is the one in the provider's variable, or else its own.
    """


class ModelSaveParams(Params):
    model: Id
    key: str | None = Field(None, max_length=16_384, repr=False)
    """By default the present key, which is sent only to its own address."""
    base_url: str | None = Field(None, max_length=2048)
    """By default the present address. Empty is the one in the provider's variable, or else its own."""


class ModelSaved(Result):
    probe: Probe
    """Unless it is `ok`, nothing was saved."""
    overridden: list[str]
    """Variables that are used in place of what was saved. `AGENTEVOLVER_MODEL` also stands for a flag."""


class ModelCommands(Commands):
    @command(role="user")
    async def _command_model_providers(self, params: Params, call: Call) -> ProviderList:
        """List the providers, and say whether the default model is set up. Nobody is contacted."""
        model, providers = self.runtime.config.settings.model, self.runtime.models.providers()
        configured = any(each.configured and each.name == model.partition(":")[0] for each in providers)
        if not call.user.is_operator:
            providers = [each.model_copy(update={"address": None}) for each in providers]
        return ProviderList(model=model, configured=configured, providers=providers)

    @command(role="operator")
    async def _command_model_test(self, params: ModelTestParams, call: Call) -> Probe:
        """Ask a model for one word, which costs a few tokens, and report what happened."""
        self._refuse_in_tour()
        return await self.runtime.models.probe(params.model, params.key, params.base_url)

    @command(role="operator", changes=True, repeatable=True)
    async def _command_model_save(self, params: ModelSaveParams, call: Call) -> ModelSaved:
        """Test a model. If it answers, make it the default, and save the key for that address alone."""
        self._refuse_in_tour()
        check_model_setting(["model"], params.model)
        config, provider = self.runtime.config, provider_of(params.model)
        address, key = find_address(config, provider, params.base_url), (params.key or "").strip()
        probe = await self.runtime.models.probe(params.model, key, address)
        if not probe.ok:
            return ModelSaved(probe=probe, overridden=[])
        variable = None
        with writing_files():
            if key and (variable := provider.key_variable):
                async with self.runtime.store.exclusive(SECRETS_LOCK):
                    config.secrets.set(variable, key, destination_for(config, provider, address))
            elif address != find_address(config, provider):
                variable = provider.base_url_variable
                value = address if params.base_url else None
                await self.gateway.history.set(f"models.base_urls.{provider.name}", value, call.user.name)
            await self.gateway.history.set("model", params.model, call.user.name)
        overridden = [variable] if variable and config.variable(variable) else []
        if config.settings.model != params.model:
            overridden.append("AGENTEVOLVER_MODEL")
        return ModelSaved(probe=probe, overridden=overridden)

    def _refuse_in_tour(self) -> None:
        if Tour in self.runtime.services:
            raise Conflict("The tour's model is scripted, and it keeps nothing. Leave it to connect a model.")
