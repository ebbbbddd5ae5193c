"""What `serve` and `worker` share: logging, the event loop and signals."""

import asyncio
import gc
import os
import signal
from collections.abc import Callable, Coroutine
from typing import Any

from agentevolver.config import Config

from .logs import configure_logs

LOADED_S = 10
"""By then the model's SDK has been imported."""


def run_server(config: Config, main: Coroutine[Any, Any, None]) -> None:
    configure_logs(config)
    with asyncio.Runner(loop_factory=_loop_factory()) as runner:
        # Each full collection would walk every module's objects, and stall the loop for a fifth of a second.
        runner.get_loop().call_later(LOADED_S, gc.freeze)
        runner.run(main)


def stop_on_signals(stop: asyncio.Event) -> None:
    """Drain at the first signal. Die at the second: the log makes that as safe as any crash."""

    def on_signal(number: int) -> None:
        if stop.is_set():
            os._exit(128 + number)
        stop.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, on_signal, number)


def _loop_factory() -> Callable[[], asyncio.AbstractEventLoop] | None:
    try:
        import uvloop
    except ImportError:
        return None
    return uvloop.new_event_loop
