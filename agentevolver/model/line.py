"""The connection to a provider.

The official SDK drafts each kind of request once, with its address, authentication and version headers,
and its HTTP client carries them all, with its proxies and pooling. A draft costs a fifth of a step.
"""

import importlib
import json
import os
from contextlib import aclosing
from types import ModuleType
from typing import TYPE_CHECKING

from .types import Endpoint
from .wire.failures import failure

if TYPE_CHECKING:
    from httpx2 import Request, Response

CONNECT_TIMEOUT_S = 10
MAX_ERROR_BYTES = 1024 * 1024


class Line:
    """Making one imports its SDK."""

    def __init__(self, sdk_name: str, endpoint: Endpoint, *, own_sdk: bool) -> None:
        """`own_sdk` says that the SDK's variables in the environment are meant for this provider."""
        import aiohttp
        import httpx2

        sdk = importlib.import_module(sdk_name)
        self.errors = (httpx2.HTTPError, aiohttp.ClientError, OSError)
        """What a failing connection raises, here or while a response is read."""
        self._httpx = httpx2
        self._drafts: dict[str, Request] = {}
        # A redirect would carry the key to wherever it points.
        self._http: httpx2.AsyncClient = sdk.DefaultAioHttpClient(follow_redirects=False)
        # Given no key, the SDK would take one from the environment and send it to this provider.
        key = endpoint.key or "none"
        self._drafter = (sdk.AsyncAnthropic if sdk_name == "anthropic" else sdk.AsyncOpenAI)(
            api_key=key,
            default_headers=None if own_sdk else _withhold_ambient_headers(sdk, key),
            base_url=endpoint.base_url,
            max_retries=0,
            timeout=httpx2.Timeout(endpoint.silence_timeout_s, connect=CONNECT_TIMEOUT_S),
            http_client=httpx2.AsyncClient(transport=httpx2.MockTransport(lambda _: httpx2.Response(200))),
        )

    async def send(self, path: str, body: bytes | None = None) -> "Response":
        """Post a body, or with none get the path. Return the open response, or raise `ModelError`."""
        draft = self._drafts.get(path) or await self._draft(path, posts=body is not None)
        request = self._httpx.Request(
            draft.method, draft.url, headers=draft.headers, content=body, extensions=draft.extensions
        )
        try:
            response = await self._http.send(request, stream=True)
        except ValueError as error:  # The transport met a header or status line that it cannot encode.
            raise self._httpx.ProtocolError(f"{type(error).__name__} in the headers") from None
        if not response.is_success:
            raise failure(await _complaint(response), response.status_code, response.headers)
        return response

    async def close(self) -> None:
        await self._http.aclose()

    async def _draft(self, path: str, *, posts: bool) -> "Request":
        kind = self._httpx.Response
        if posts:
            response = await self._drafter.post(path, cast_to=kind, content=b"{}")
        else:
            response = await self._drafter.get(path, cast_to=kind)
        self._drafts[path] = response.request
        self._drafts[path].headers.pop("Content-Length", None)
        return self._drafts[path]


async def _complaint(response: "Response") -> object:
    """Read and close a response that reports an error."""
    body = b""
    async with aclosing(response), aclosing(response.aiter_bytes()) as chunks:
        async for chunk in chunks:
            if len(body := body + chunk) > MAX_ERROR_BYTES:
                break
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return body.decode(errors="replace")


def _withhold_ambient_headers(sdk: ModuleType, key: str) -> dict[str, object]:
    """Return headers that cancel those which an SDK takes from the environment for its own vendor."""
    lines = os.environ.get(f"{sdk.__name__.upper()}_CUSTOM_HEADERS", "").splitlines()
    names = ["OpenAI-Organization", "OpenAI-Project", *(line.partition(":")[0].strip() for line in lines)]
    withheld = {name: sdk.Omit() for name in names if name.lower() != "authorization"}
    return withheld | {"Authorization": f"Bearer {key}"}
