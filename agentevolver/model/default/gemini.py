"""Gemini: on its own API through google-genai where that can be used, else on Chat Completions."""

import asyncio
import importlib.metadata
import re
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING
from urllib.parse import unquote

from packaging.version import Version
from pydantic import Field
from pydantic_core import from_json

from ..client import CONNECT_TIMEOUT_S, SdkClient, raise_for_status
from ..provider import Provider
from ..remote import RemoteModel
from ..types import Endpoint, Json, Model, ModelError, OnDelta, Reply, Request
from ..wire.gemini import GEMINI

if TYPE_CHECKING:
    import httpx2

OLDEST_SDK = Version("3.12")

_GOOGLE = "https://generativelanguage.googleapis.com/v1beta"
_MODEL_NAME = re.compile(r"(models/|tunedModels/)?[\w-]+(\.[\w-]+)*", re.ASCII)
_OWN_FIELDS = {"generationConfig", "safetySettings", "toolConfig", "cachedContent", "serviceTier", "labels"}
_answer: "ContextVar[httpx2.Response]" = ContextVar("answer")


class Gemini(Provider):
    name: str = "gemini"
    description: str = "Google Gemini."
    base_url: str = f"{_GOOGLE}/openai"
    base_url_variable: str | None = "GEMINI_BASE_URL"
    key_variable: str | None = "GEMINI_API_KEY"
    priced_as: str | None = "google"
    # Gemini refuses a call without a thought signature. This one stands for "made by another model".
    foreign_call_fields: Json | None = Field(
        default={"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}
    )

    @asynccontextmanager
    async def open(self, name: str, endpoint: Endpoint) -> AsyncIterator[Model]:
        async with super().open(name, endpoint) as chat:
            if not (own_api_at(endpoint.base_url) and _MODEL_NAME.fullmatch(name) and _has_sdk()):
                yield chat
                return
            model = await asyncio.to_thread(
                _GeminiModel,
                GEMINI,
                self._target(name),
                endpoint,
                self.priced_as,
                own_sdk=False,
                client=_Client,
            )
            model.chat = chat
            try:
                yield model
            finally:
                await model.close()


def own_api_at(address: str) -> str | None:
    """Return the root of Gemini's own API, or None if the address is only known to serve Chat Completions."""
    address = address.rstrip("/")
    address = _GOOGLE if address == f"{_GOOGLE}/openai" else address
    return address.removesuffix("v1beta") if address.endswith("/v1beta") else None


def _has_sdk() -> bool:
    try:
        # Another package may have brought an older one.
        return Version(importlib.metadata.version("google-genai")) >= OLDEST_SDK
    except importlib.metadata.PackageNotFoundError:
        return False


class _GeminiModel(RemoteModel):
    """Leaves to `chat` what was written for Chat Completions: an agent's `extra`, or a proxy."""

    chat: Model
    _only_chat = False

    async def reply(self, request: Request, on_delta: OnDelta) -> Reply:
        if self._only_chat or not request.settings.extra.keys() <= _OWN_FIELDS:
            return await self.chat.reply(request, on_delta)
        try:
            return await super().reply(request, on_delta)
        except ModelError as error:
            if self._base_url.startswith(_GOOGLE) or not _is_not_found(error):
                raise
            try:
                reply = await self.chat.reply(request, on_delta)
            except ModelError as second:
                raise (error if _is_not_found(second) else second) from None
        self._only_chat = True
        return reply


def _is_not_found(error: ModelError) -> bool:
    return error.message.startswith(("HTTP 404", "HTTP 405"))


class _Client(SdkClient):
    def __init__(self, sdk_name: str, endpoint: Endpoint, *, own_sdk: bool) -> None:
        import httpx2
        from google.genai import Client, types
        from google.genai.client import DebugConfig

        self._sdk_error = ()
        self._errors = (httpx2.HTTPError, OSError, ValueError)
        tls = httpx2.create_ssl_context()  # Given none, the SDK would load the certificates twice more.
        # With a client of ours, the SDK neither retries nor follows a redirect.
        self._http = httpx2.AsyncClient(
            verify=tls,
            limits=httpx2.Limits(max_connections=1000, max_keepalive_connections=100),
            event_hooks={"request": [_limit_connecting], "response": [raise_for_status, _take_answer]},
        )
        # Whatever is left unsaid here, the SDK takes from the environment.
        self._client = Client(
            vertexai=False,
            api_key=endpoint.key,
            debug_config=DebugConfig(client_mode=None),
            http_options=types.HttpOptions(
                base_url=own_api_at(endpoint.base_url),
                api_version="v1beta",
                httpx_async_client=self._http,
                client_args={"verify": tls},
                async_client_args={"ssl": tls},
            ),
        )

    async def _send(self, path: str, body: bytes | None, beta: str | None) -> "httpx2.Response":
        models = self._client.aio.models
        if body is None:
            await models.get(model=unquote(path))
            return _answer.get()
        fields = from_json(body)
        # `extra_body` replaces the contents, and reaches the wire as it is.
        config = {"http_options": {"extra_body": fields}, "automatic_function_calling": {"disable": True}}
        stream = await models.generate_content_stream(model=fields.pop("model"), contents="-", config=config)
        async with aclosing(stream):
            await anext(stream, None)
        return _answer.get()

    async def close(self) -> None:
        self._client.close()
        await self._http.aclose()


async def _limit_connecting(request: "httpx2.Request") -> None:
    request.extensions["timeout"] = {"connect": CONNECT_TIMEOUT_S}


async def _take_answer(response: "httpx2.Response") -> None:
    """The SDK offers no raw stream, so keep the unread body for our reader and leave it an empty one."""
    import httpx2

    _answer.set(httpx2.Response(response.status_code, headers=response.headers, stream=response.stream))
    response.stream = httpx2.ByteStream(b"")
