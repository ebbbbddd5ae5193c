"""What the modules start and provide, and handing it to those that ask for it."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack
from typing import Any, TypeVar, cast

from agentevolver.discovery import ModuleError

from .types import Startable

logger = logging.getLogger(__name__)

P = TypeVar("P", bound=Startable)
T = TypeVar("T")


class Services(dict[type, object]):
    """The objects of one runtime, gateway or server, each found by its class. They close in reverse order.

    A gateway's services include its runtime's, and a server's include its gateway's.
    """

    def __init__(self, outer: Mapping[type, object] | None = None) -> None:
        super().__init__({**(outer or {}), Services: self})
        self._stack = AsyncExitStack()
        self._when_wired: list[Callable[[], Awaitable[object]]] = []

    def provide(self, service: T, *, also_as: type | None = None) -> T:
        """Let later modules, commands and tools have this object, by its class and by `also_as`."""
        for kind in filter(None, (type(service), also_as)):
            if kind in self:
                raise ModuleError(f"A {kind.__name__} is provided twice.")
            self[kind] = service
        return service

    def require(self, kind: type[T]) -> T:
        return cast("T", self[kind])

    def call(self, function: Callable[..., T]) -> T:
        """Call a function or a class, giving each parameter the service that its annotation names."""
        arguments = {}
        for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
            if parameter.annotation not in self:
                raise ModuleError(
                    f"{function.__module__}.{function.__qualname__} takes `{parameter}`, which nothing has "
                    "provided by then. Is the module that provides it in `depends_on`?"
                )
            arguments[name] = self[parameter.annotation]
        return function(**arguments)

    async def start(self, part: P) -> P:
        """Start a part now, provide it, and close it at the end."""
        await part.start()
        self.on_close(part.close)
        return self.provide(part)

    def start_last(self, part: P) -> P:
        """Provide a part now, and start it once every module is wired. It is for one that takes up work."""

        async def start() -> None:
            await part.start()
            self.on_close(part.close)

        self.when_wired(start)
        return self.provide(part)

    def run_in_background(self, loop: Callable[[], Coroutine[Any, Any, object]]) -> None:
        """Run `loop` once every module is wired, and cancel it at the end. If it fails, that is logged."""

        async def run() -> None:
            try:
                await loop()
            except (Exception, SystemExit):
                logger.exception("The background loop %r has failed", loop)

        async def start() -> None:
            task = asyncio.create_task(run())
            self.on_close(lambda: asyncio.wait([task]))
            self._stack.callback(task.cancel)

        self.when_wired(start)

    async def enter(self, context: AbstractAsyncContextManager[T]) -> T:
        """Enter a context now, and leave it at the end."""
        return await self._stack.enter_async_context(context)

    def hold(self, context: AbstractContextManager[T]) -> T:
        """As `enter`, for a context that is not asynchronous."""
        return self._stack.enter_context(context)

    def when_wired(self, step: Callable[[], Awaitable[object]]) -> None:
        self._when_wired.append(step)

    def on_close(self, step: Callable[[], object]) -> None:
        """Call `step` at the end, and await what it returns if that can be awaited."""

        async def close() -> None:
            if inspect.isawaitable(closing := step()):
                await closing

        self._stack.push_async_callback(close)

    async def finish_wiring(self) -> None:
        while self._when_wired:
            await self._when_wired.pop(0)()

    async def close(self) -> None:
        await self._stack.aclose()
