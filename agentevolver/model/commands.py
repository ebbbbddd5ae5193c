"""Listing the providers."""

from dataclasses import dataclass

from agentevolver.config import Config
from agentevolver.protocol import Call, Commands, Params, command

from .results import ProviderList
from .server import Models


@dataclass
class ModelCommands(Commands):
    config: Config
    models: Models

    @command(role="user")
    async def _command_model_providers(self, params: Params, call: Call) -> ProviderList:
        """List the providers, and say whether the default model is set up. Nobody is contacted."""
        model, providers = self.config.settings.model, self.models.providers()
        configured = any(each.configured and each.name == model.partition(":")[0] for each in providers)
        if not call.user.is_operator:
            providers = [each.model_copy(update={"address": None}) for each in providers]
        return ProviderList(model=model, configured=configured, providers=providers)
