"""Sending bytes to a provider through its official SDK, which adds the address, key and version headers."""

import importlib
import json
import os
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .settings import split_login
from .types import Endpoint, Json, ModelError
from .wire.failures import failure

if TYPE_CHECKING:
    from httpx2 import Response

BETA_HEADER = "anthropic-beta"
CONNECT_TIMEOUT_S = 10
MAX_ERROR_BYTES = 1024 * 1024


class SdkClient:
    """Making one imports its SDK."""

    def __init__(self, sdk_name: str, endpoint: Endpoint, *, own_sdk: bool) -> None:
        """`own_sdk` says that the SDK's variables in the environment are meant for this provider."""
        import aiohttp
        import httpx2

        sdk = importlib.import_module(sdk_name)
        self._unread_response = {"cast_to": httpx2.Response, "stream": True}
        self._sdk_error = sdk.APIConnectionError
        self._errors: tuple[type[Exception], ...]
        self._errors = (self._sdk_error, httpx2.HTTPError, aiohttp.ClientError, OSError, ValueError)
        # Given no key, the SDK would take one from the environment and send it to this provider.
        key = endpoint.key or "none"
        headers = {} if own_sdk else _withhold_ambient_headers(sdk, key)
        address, login = split_login(endpoint.base_url)
        if login:
            self._check_login(sdk_name, endpoint)
            headers["Authorization"] = f"Basic {login}"
            if endpoint.key:  # Messages takes its key in either header.
                headers["X-Api-Key"] = endpoint.key
        options = {
            "api_key": key,
            "default_headers": headers,
            "base_url": address,
            "max_retries": 0,
            "timeout": httpx2.Timeout(endpoint.silence_timeout_s, connect=CONNECT_TIMEOUT_S),
            # A redirect would carry the key to wherever it points.
            "http_client": sdk.DefaultAioHttpClient(
                follow_redirects=False, event_hooks={"response": [raise_for_status]}
            ),
        }
        self._client = self._connect(sdk, options)

    def _check_login(self, sdk_name: str, endpoint: Endpoint) -> None:
        """Raise `ModelError` unless the Authorization header is free for the address's user and password."""
        if sdk_name != "anthropic" and endpoint.key:
            raise ModelError(
                "The address has a user and password, and this API's key needs the same Authorization "
                "header. Take them out of the address, or use llamacpp or ollama with no key.",
                "unconfigured",
            )

    def _connect(self, sdk: ModuleType, options: Json) -> Any:
        if sdk.__name__ == "anthropic":
            # This API's paths begin with /v1, unlike OpenAI's, and an address that ends so would repeat it.
            options["base_url"] = options["base_url"].rstrip("/").removesuffix("/v1")
            # Otherwise variables in the environment could have it export each request in a span.
            return sdk.AsyncAnthropic(**options, open_telemetry=False)
        return sdk.AsyncOpenAI(**options)

    def _payload(self, body: bytes) -> Json:
        return {"content": body}

    def _with_beta(self, beta: str | None) -> Json:
        if beta is None:
            return {}
        headers = self._client.default_headers
        chosen = (value for name, value in headers.items() if name.lower() == BETA_HEADER)
        return {"headers": {BETA_HEADER: ",".join([*filter(None, chosen), beta])}}

    async def _send(self, path: str, body: bytes | None, beta: str | None) -> "Response":
        if body is None:
            response: Response = await self._client.get(path, **self._unread_response)
        else:
            response = await self._client.post(
                path, **self._payload(body), **self._unread_response, options=self._with_beta(beta)
            )
        return response

    @asynccontextmanager
    async def request(
        self, path: str, body: bytes | None = None, beta: str | None = None
    ) -> AsyncIterator["Response"]:
        """Post a body, or with none get the path, and yield the unread response.

        A refusal raises `ModelError`. A connection that fails, now or while the response is read, raises
        `ConnectionError`.
        """
        try:
            async with aclosing(await self._send(path, body, beta)) as response:
                yield response
        except self._errors as error:
            # An SDK wraps what the HTTP client raises, or some of it, in a message that says nothing.
            cause = (error.__cause__ or error) if isinstance(error, self._sdk_error) else error
            if isinstance(cause, ModelError):
                raise cause from None
            if isinstance(cause, ValueError):  # A header or status line that cannot be encoded.
                raise ConnectionError(f"{type(cause).__name__} in the headers") from None
            raise ConnectionError(str(cause) or type(cause).__name__) from None

    async def close(self) -> None:
        await self._client.close()


async def raise_for_status(response: "Response") -> None:
    """Report a refusal before the SDK does, since the SDK would read a body of any size."""
    if response.is_success:
        return
    body = b""
    async with aclosing(response), aclosing(response.aiter_bytes()) as chunks:
        async for chunk in chunks:
            if len(body := body + chunk) > MAX_ERROR_BYTES:
                break
    try:
        error = json.loads(body)
    except (ValueError, RecursionError):
        error = body.decode(errors="replace")
    raise failure(error, response.status_code, response.headers)


def _withhold_ambient_headers(sdk: ModuleType, key: str) -> dict[str, object]:
    """Return headers that cancel those which an SDK takes from the environment for its own vendor."""
    lines = os.environ.get(f"{sdk.__name__.upper()}_CUSTOM_HEADERS", "").splitlines()
    names = ["OpenAI-Organization", "OpenAI-Project", *(line.partition(":")[0].strip() for line in lines)]
    withheld = {name: sdk.Omit() for name in names if name.lower() != "authorization"}
    return withheld | {"Authorization": f"Bearer {key}"}
