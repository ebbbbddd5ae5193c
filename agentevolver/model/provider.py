"""The base class of providers."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from fnmatch import fnmatchcase
from typing import ClassVar

from pydantic import Field

from agentevolver.capability import Capability

from .client import SdkClient
from .remote import RemoteModel
from .types import Api, Endpoint, Json, Model
from .wire import WIRE_FORMATS, TargetModel
from .wire.options import known_refusals


class Provider(Capability):
    """The part of `provider:model` before the colon.

    For a service that speaks one of the three APIs, setting fields is enough. For any other,
    override `open`.
    """

    api: Api = "chat"
    base_url: str = ""
    base_url_variable: str | None = None
    """The variable that replaces `base_url`."""
    key_variable: str | None = None
    """The variable or saved secret that holds the key. None if the service takes none."""
    key_required: bool = True
    default_model: str | None = None
    """What to suggest to someone who has only chosen the provider."""
    priced_as: str | None = None
    """Its id in genai-prices."""
    max_tokens_field: str = "max_tokens"
    """What Chat Completions calls the output limit here."""
    foreign_call_fields: Json | None = None
    """Fields that Chat Completions needs here on a call that another model made."""
    assistant_fields: Json | None = None
    """Fields that Chat Completions needs here on each of the assistant's messages that lacks them."""
    request_fields: dict[str, Json] = Field(default_factory=dict)
    """Fields that Chat Completions needs here in a request, by a pattern for the model, such as `acme/*`."""
    caches_automatically: bool = True
    """Whether Messages takes `cache_control` at the top of a request here. If not, the last block has it."""
    models_that_add_tools: str | None = None
    """A regular expression for the models that take a new tool in mid-conversation, in the API's own way."""
    variables: tuple[str, ...] = ()
    """The names of other variables that it reads, such as a region's. `Endpoint` carries their values."""

    sdk_client: ClassVar[type[SdkClient]] = SdkClient

    def own_address(self, variables: Mapping[str, str]) -> str:
        """Return the address to use where the settings name none."""
        return self.base_url

    def check_endpoint(self, endpoint: Endpoint) -> None:
        """Raise `ModelError` if something besides the key is missing. Be quick, and contact nobody."""

    def _target(self, name: str) -> TargetModel:
        """Return the named model with this provider's departures from the API."""
        return TargetModel(
            self.name,
            name,
            self.max_tokens_field,
            self.foreign_call_fields,
            request_fields=next((v for k, v in self.request_fields.items() if fnmatchcase(name, k)), None),
            assistant_fields=self.assistant_fields,
            caches_automatically=self.caches_automatically,
            adds_tools=bool(self.models_that_add_tools and re.match(self.models_that_add_tools, name)),
            refused=known_refusals(name),
        )

    @asynccontextmanager
    async def open(self, name: str, endpoint: Endpoint) -> AsyncIterator[Model]:
        """Yield the named model. It serves every session until the endpoint changes or the runtime closes."""
        wire_format = WIRE_FORMATS[self.api]
        own_sdk = endpoint.from_settings and self.key_variable == f"{wire_format.sdk.upper()}_API_KEY"
        model = await asyncio.to_thread(
            RemoteModel,
            wire_format,
            self._target(name),
            endpoint,
            self.priced_as,
            own_sdk=own_sdk,
            client=self.sdk_client,
        )
        try:
            yield model
        finally:
            await model.close()
