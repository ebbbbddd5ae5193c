"""What `serve` and `worker` share: logging, the event loop and signals."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Callable, Coroutine
from typing import Any

from agentevolver.capability import SharedThreads
from agentevolver.config import Config
from agentevolver.runtime import load_modules

from .logs import configure_logs

LOADED_S = 10
"""By then the model's SDK has been imported too."""
THREADS_PER_USER = min(32, (os.cpu_count() or 1) + 4)
"""As many as asyncio gives a whole process."""
SWITCH_INTERVAL_S = 0.0001
"""What a busy thread makes the loop wait after each system call. Python's own is fifty times as long."""
YOUNG_OBJECTS = 20_000
"""New objects between two collections. At Python's 700, one large frame leads to several full ones."""


def run_server(config: Config, main: Coroutine[Any, Any, None]) -> None:
    configure_logs(config)
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    gc.set_threshold(YOUNG_OBJECTS)
    # Modules live for ever. Walking their objects would only slow the start, and stall the loop later.
    gc.disable()
    load_modules()
    gc.freeze()
    gc.enable()
    with asyncio.Runner(loop_factory=_loop_factory()) as runner:
        threads = SharedThreads(4 * THREADS_PER_USER, "asyncio", each=THREADS_PER_USER)
        runner.get_loop().set_default_executor(threads)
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
