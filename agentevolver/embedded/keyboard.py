"""Reading a line from a person without stopping the event loop."""

import asyncio
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


async def read_line(prompt: str) -> str | None:
    """Return the next line of standard input, or `None` at its end or on Ctrl-C."""
    if sys.stdin.isatty():
        from prompt_toolkit import PromptSession

        with suppress(EOFError, KeyboardInterrupt):
            return await PromptSession[str]().prompt_async(prompt)
        return None
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str] = asyncio.Queue()

    def deliver(line: str) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(lines.put_nowait, line)

    with _on_interrupt(lambda: deliver("")):
        print(prompt, end="", flush=True)
        # A daemon, since nothing can break off its read, and the program must still be able to exit.
        threading.Thread(target=lambda: deliver(_piped_line()), daemon=True).start()
        return await lines.get() or None


def _piped_line() -> str:
    with suppress(OSError, ValueError):
        return sys.stdin.readline()
    return ""


@contextmanager
def _on_interrupt(action: Callable[[], None]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, lambda *_: action())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
