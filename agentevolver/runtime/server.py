"""`Runtime`: one home, with every module wired to it."""

from collections.abc import Callable
from typing import Self, TypeVar

from agentevolver.config import Config
from agentevolver.event import Log
from agentevolver.store import Store, open_store

from .lock import lock_home
from .modules import load_modules, wire_modules
from .services import Services
from .types import Catalogues, RuntimeInfo

T = TypeVar("T")


class Runtime:
    """One home's agents, tools and sessions. Use it with `async with`."""

    def __init__(self, config: Config | None = None) -> None:
        self.config = config or Config.load()
        self.on_wired: Callable[[], None] = lambda: None
        """It is called once every module is wired, before any takes up the work that a crash left."""

    async def __aenter__(self) -> Self:
        load_modules()
        self.config.check()  # Only now, since modules declare tables of their own.
        self.services = Services()
        try:
            await self._open_home()
            await wire_modules("wire_home", self.services)
            await wire_modules("wire", self.services)
            self.on_wired()
            await self.services.finish_wiring()
        except BaseException:
            await self.services.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.services.close()

    def require(self, kind: type[T]) -> T:
        """Return the service of this class that some module has provided."""
        return self.services.require(kind)

    async def _open_home(self) -> None:
        config, services = self.config, self.services
        config.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        services.hold(lock_home(config.home, shared=bool(config.settings.temporal_address)))
        await services.start(config)
        self.store = services.provide(
            await open_store(config.home, config.settings.database_url), also_as=Store
        )
        services.on_close(self.store.close)
        self.log = services.provide(Log(self.store, config.redactor))
        await self.log.start()
        services.provide(Catalogues())
        services.provide(RuntimeInfo())
