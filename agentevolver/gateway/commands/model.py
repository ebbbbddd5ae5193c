"""The providers, and trying one before it is saved."""

from pydantic import Field

from agentevolver.model import Probe, ProviderInfo

from ..dispatch import Call, Commands, command
from ..types import Id, Params, Result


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
    """An address to try in place of the one in `models.base_urls`, or empty for the provider's own."""


class ModelCommands(Commands):
    @command(role="user")
    async def _command_model_providers(self, params: Params, call: Call) -> ProviderList:
        """List the providers, and say whether the default model is set up. Nobody is contacted."""
        model, providers = self.runtime.config.settings.model, self.runtime.models.providers()
        configured = any(each.configured and each.name == model.partition(":")[0] for each in providers)
        return ProviderList(model=model, configured=configured, providers=providers)

    @command(role="operator")
    async def _command_model_test(self, params: ModelTestParams, call: Call) -> Probe:
        """Ask a model for one word, which costs a few tokens, and report what happened."""
        return await self.runtime.models.probe(params.model, params.key, params.base_url)
