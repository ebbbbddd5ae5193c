"""The base class of providers."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agentevolver.capability import Capability

from .remote import RemoteModel
from .types import Api, Endpoint, Json, Model
from .wire import WIRE_FORMATS, TargetModel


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

    @asynccontextmanager
    async def open(self, name: str, endpoint: Endpoint) -> AsyncIterator[Model]:
        """Yield the named model. It serves every session until the endpoint changes or the runtime closes."""
        target = TargetModel(self.name, name, self.max_tokens_field, self.foreign_call_fields)
        wire_format = WIRE_FORMATS[self.api]
        own_sdk = endpoint.from_settings and self.key_variable == f"{wire_format.sdk.upper()}_API_KEY"
        model = await asyncio.to_thread(
            RemoteModel, wire_format, target, endpoint, self.priced_as, own_sdk=own_sdk
        )
        try:
            yield model
        finally:
            await model.close()
