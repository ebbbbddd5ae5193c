"""Ollama, which silently drops what does not fit its window, and tells that window only on its own API."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

from .. import remote
from ..provider import Provider
from ..types import Endpoint, Model, OnDelta, Reply, Request

if TYPE_CHECKING:
    import httpx2

REMEMBERED_S = 60
"""The window is a setting of the server, which may be restarted with another."""


class Ollama(Provider):
    name: str = "ollama"
    description: str = "Models that Ollama serves on this machine."
    base_url: str = "http://127.0.0.1:11434/v1"
    base_url_variable: str | None = "OLLAMA_BASE_URL"
    key_variable: str | None = "OLLAMA_API_KEY"
    key_required: bool = False

    @asynccontextmanager
    async def open(self, name: str, endpoint: Endpoint) -> AsyncIterator[Model]:
        async with super().open(name, endpoint) as model, await asyncio.to_thread(_client, endpoint) as http:
            yield _OllamaModel(model, name, http, endpoint.silence_timeout_s)


def _client(endpoint: Endpoint) -> "httpx2.AsyncClient":
    import httpx2

    return httpx2.AsyncClient(
        base_url=endpoint.base_url.rstrip("/").removesuffix("/v1"),
        headers={"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {},
        timeout=None,
    )


class _OllamaModel:
    def __init__(self, model: Model, name: str, http: "httpx2.AsyncClient", load_timeout_s: float) -> None:
        self.id = model.id
        self._model = model
        self._name = name
        self._http = http
        self._load_timeout_s = load_timeout_s
        self._window: int | None = None
        self._next_lookup = 0.0

    async def reply(self, request: Request, on_delta: OnDelta) -> Reply:
        return await self._model.reply(request, on_delta)

    async def context_window(self) -> int | None:
        if time.monotonic() >= self._next_lookup:
            with suppress(Exception):  # Something else may answer at this address, and need only stream.
                self._window = await self._loaded_window() or await self._load()
            self._next_lookup = time.monotonic() + REMEMBERED_S
        return self._window or await self._model.context_window()

    async def _loaded_window(self) -> int | None:
        async with asyncio.timeout(remote.LOOKUP_TIMEOUT_S):
            running = (await self._http.get("/api/ps")).json()["models"]
        names = (self._name.casefold(), f"{self._name}:latest".casefold())
        return next(
            (int(each["context_length"]) for each in running if each["name"].casefold() in names), None
        )

    async def _load(self) -> int | None:
        """A model has a window only once it is in memory, where the next request would put it anyway."""
        async with asyncio.timeout(self._load_timeout_s):
            await self._http.post("/api/generate", json={"model": self._name, "stream": False})
        return await self._loaded_window()
