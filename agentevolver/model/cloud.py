"""What the clouds that serve Claude share: they sign in as the person's own tools for that cloud do."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, ClassVar

from .client import SdkClient
from .provider import Provider
from .types import Api, Endpoint, ModelError

if TYPE_CHECKING:
    from httpx2 import Response

MACHINE_ADVICE = "To use this machine's own identity, set `machine_credentials = true` under [models]."


class CloudProvider(Provider):
    api: Api = "anthropic"
    key_required: bool = False
    caches_automatically: bool = False

    own_addresses: ClassVar[re.Pattern[str]]

    def check_endpoint(self, endpoint: Endpoint) -> None:
        if not (endpoint.key or endpoint.from_settings or self.own_addresses.fullmatch(endpoint.base_url)):
            raise ModelError(
                f"Your credentials for {self.name} are not sent to an address that is only being tried. "
                f"To use a proxy, name it in {self.base_url_variable} or under [models.base_urls].",
                "unconfigured",
            )


class CloudClient(SdkClient, ABC):
    """Finds credentials when it first needs them, and renews them as they expire."""

    extra: ClassVar[str]

    def __init__(self, sdk_name: str, endpoint: Endpoint, *, own_sdk: bool) -> None:
        self._endpoint = endpoint
        self._signing_in = asyncio.Lock()
        super().__init__(sdk_name, endpoint, own_sdk=own_sdk)

    def _check_login(self, sdk_name: str, endpoint: Endpoint) -> None:
        raise ModelError(
            f"The address has a user and password, and signing in to {self.extra} needs the same "
            "Authorization header. Take them out of the address.",
            "unconfigured",
        )

    @abstractmethod
    async def _sign_in(self) -> None:
        """Give the SDK's client credentials that are good now, so that it never searches for any itself."""

    @asynccontextmanager
    async def request(
        self, path: str, body: bytes | None = None, beta: str | None = None
    ) -> AsyncIterator["Response"]:
        if body is None:
            raise ModelError(f"{self.extra} does not describe its models.", "invalid")
        try:
            async with self._signing_in:
                await self._sign_in()
        except ImportError:
            advice = f"Install it with `pip install 'agentevolver[{self.extra}]'`."
            raise ModelError(f"Signing in needs the {self.extra} extra. {advice}", "unconfigured") from None
        async with super().request(path, body, beta) as response:
            yield response
