"""Trying a model, and saving it with its key."""

from dataclasses import dataclass

from pydantic import Field

from agentevolver.capability import Conflict
from agentevolver.config import Config
from agentevolver.meter import Account, Charge, Meter
from agentevolver.model import Models, Probe, check_model_setting, destination_for, find_address, provider_of
from agentevolver.protocol import MAX_INTEGER, Call, Commands, Id, Params, command
from agentevolver.runtime import RuntimeInfo
from agentevolver.store import Store

from ..server import SECRETS_LOCK, ConfigVersions, writing_files
from ..types import ModelSaved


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
    expected_version: int | None = Field(None, ge=1, le=MAX_INTEGER)
    """`conflict` if the default model or this provider's address has changed since this version."""


@dataclass
class ModelSetupCommands(Commands):
    config: Config
    store: Store
    facts: RuntimeInfo
    meter: Meter
    models: Models
    versions: ConfigVersions

    @command(role="operator")
    async def _command_model_test(self, params: ModelTestParams, call: Call) -> Probe:
        """Ask a model for one word, which costs a few tokens, and report what happened."""
        self._refuse_in_tour()
        return await self._probe(call, params.model, params.key, params.base_url)

    @command(role="operator", changes=True, repeatable=True)
    async def _command_model_save(self, params: ModelSaveParams, call: Call) -> ModelSaved:
        """Test a model. If it answers, make it the default, and save the key for that address alone."""
        self._refuse_in_tour()
        check_model_setting(["model"], params.model)
        config, provider = self.config, provider_of(params.model)
        address, key = find_address(config, provider, params.base_url), (params.key or "").strip()
        probe = await self._probe(call, params.model, key, address)
        if not probe.ok:
            return ModelSaved(probe=probe, overridden=[])
        address_key, variable = f"models.base_urls.{provider.name}", None
        await self.versions.refuse_if_changed(params.expected_version, ["model", address_key])
        with writing_files():
            if key and (variable := provider.key_variable):
                async with self.store.exclusive(SECRETS_LOCK):
                    config.secrets.set(variable, key, destination_for(config, provider, address))
            elif address != find_address(config, provider):
                variable = provider.base_url_variable
                value = address if params.base_url else None
                await self.versions.set(address_key, value, call.user.name)
            await self.versions.set("model", params.model, call.user.name)
        overridden = [variable] if variable and config.variable(variable) else []
        if config.settings.model != params.model:
            overridden.append("AGENTEVOLVER_MODEL")
        return ModelSaved(probe=probe, overridden=overridden)

    async def _probe(self, call: Call, spec: str | None, key: str | None, base_url: str | None) -> Probe:
        """Spending caps do not apply, since this is how an operator learns that a model has no price."""
        probe = await self.models.probe(spec, key, base_url)
        await self.meter.charge(Charge(Account(call.user, "probe"), probe.model, probe.usage, probe.ok))
        return probe

    def _refuse_in_tour(self) -> None:
        if "tour" in self.facts:
            raise Conflict("The tour's model is scripted, and it keeps nothing. Leave it to connect a model.")
