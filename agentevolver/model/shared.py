"""Keeping a model open for as long as anyone uses it."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from .provider import Provider
from .types import Endpoint, Model, ModelError

logger = logging.getLogger(__name__)


class SharedModel:
    """An open model. A task of its own opens and closes it, so no caller's cancellation can leak it."""

    def __init__(self, provider: Provider, name: str, endpoint: Endpoint) -> None:
        self.provider = provider
        self.endpoint = endpoint
        self._model: Model | None = None
        self._problem = ModelError("It was closed.", "transient")
        self._users = 0
        self._retired = False
        self._settled = asyncio.Event()
        self._released = asyncio.Event()
        self.task = asyncio.create_task(self._hold(name))
        self.task.add_done_callback(lambda _: self._settled.set())

    @asynccontextmanager
    async def use(self) -> AsyncIterator[Model]:
        """Yield the model once it is open."""
        self._users += 1
        try:
            await self._settled.wait()
            if self._model is None:
                raise self._problem
            yield self._model
        finally:
            self._users -= 1
            self._release_if_idle()

    def retire(self) -> None:
        """Close the model when the replies under way have ended."""
        self._retired = True
        self._release_if_idle()

    def _release_if_idle(self) -> None:
        if self._retired and not self._users:
            self._released.set()

    async def _hold(self, name: str) -> None:
        try:
            async with self.provider.open(name, self.endpoint) as self._model:
                self._settled.set()
                await self._released.wait()
        except ModelError as error:
            self._problem = error
        except Exception as error:
            logger.exception("The provider %s failed to open or close %s.", self.provider.name, name)
            self._problem = ModelError(f"It could not be opened: {error!r}", "invalid")
        finally:
            self._model = None
