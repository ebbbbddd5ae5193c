"""Parsing and comparing what users send, where it cannot hold up the event loop.

A thread will not do for a large input: it cannot be stopped, and it shares the interpreter with the loop.
"""

import asyncio
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from typing import Generic, TypeVar, cast

from .errors import AgentEvolverError, TooLarge, Unavailable
from .sharing import SharedThreads

T = TypeVar("T")

CPU_LIMIT_S = 20
SMALL_SOURCE_CHARS = 20_000
"""Python or YAML of this length is parsed so quickly that it needs no process."""
USERS_AT_ONCE = 4
_NICENESS = 10
_WAIT_PER_CPU_S = 15
"""On a busy machine a process of low priority gets only a small part of the time."""
_POLL_S = 0.05
_INHERITED = ("PYTHON", "HOME", "LD_LIBRARY_PATH")
_CHILD = (sys.executable, "-P", "-c", f"from {__name__} import answer; answer()")

_threads = SharedThreads(USERS_AT_ONCE, "computing", each=1)
_processes = SharedThreads(USERS_AT_ONCE, "computing-process", each=1)


async def compute_in_thread(function: Callable[..., T], *arguments: object) -> T:
    """Run work that keeps the processor busy for a bounded time. Each user's runs one piece at a time."""
    return await asyncio.get_running_loop().run_in_executor(_threads, function, *arguments)


async def compute(
    function: Callable[..., T], *arguments: object, small: bool, cpu_limit_s: int = CPU_LIMIT_S
) -> T:
    """Run a pure function in a child process, which is killed on cancel. Past the limit, raise `TooLarge`.

    The function, its arguments and its result are pickled. Work that is `small` at its worst gets a thread.
    """
    if small:
        return await compute_in_thread(function, *arguments)
    stop = threading.Event()
    work = partial(_in_a_process, partial(function, *arguments), cpu_limit_s, stop)
    try:
        return await asyncio.get_running_loop().run_in_executor(_processes, work)
    finally:
        stop.set()


class Remembered(Generic[T]):
    """`compute` for one function, whose last `size` results are kept."""

    def __init__(self, function: Callable[..., T], size: int) -> None:
        self._function = function
        self._size = size
        self._results: OrderedDict[Hashable, T] = OrderedDict()

    async def __call__(self, *arguments: Hashable, small: bool) -> T:
        if arguments not in self._results:
            self._results[arguments] = await compute(self._function, *arguments, small=small)
        self._results.move_to_end(arguments)
        if len(self._results) > self._size:
            self._results.popitem(last=False)
        return self._results[arguments]


def _in_a_process(work: Callable[[], T], cpu_limit_s: int, stop: threading.Event) -> T:
    environment = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
    deadline, output = time.monotonic() + cpu_limit_s * _WAIT_PER_CPU_S, None
    with subprocess.Popen(
        _CHILD, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, start_new_session=True
    ) as child:
        try:
            assert child.stdin is not None
            with suppress(BrokenPipeError), child.stdin as request:
                child.stdin = None  # After a time-out, `communicate` would not send the rest.
                pickle.dump((work, cpu_limit_s), request)
            while output is None and not stop.is_set() and time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    output, _ = child.communicate(timeout=_POLL_S)
        finally:
            child.kill()
    if child.returncode == -signal.SIGPROF:
        raise TooLarge(f"Reading it takes more than {cpu_limit_s} s. Make it smaller or simpler.")
    if child.returncode or not output:
        raise Unavailable(f"The process that was reading it ended with status {child.returncode}. Try again.")
    result = pickle.loads(output)
    if isinstance(result, AgentEvolverError):
        raise result
    return cast("T", result)


def answer() -> None:
    """Do the work in the child process, which ends itself at the limit even if the server was killed."""
    os.nice(_NICENESS)
    work, cpu_limit_s = pickle.load(sys.stdin.buffer)
    signal.setitimer(signal.ITIMER_PROF, cpu_limit_s)
    try:
        result = work()
    except AgentEvolverError as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)
