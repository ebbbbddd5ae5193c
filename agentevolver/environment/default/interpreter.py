"""The part of the Python session that runs in the sandbox.

Its source is handed to the workspace's own interpreter, so it keeps to the standard library of Python 3.8.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib
import json
import linecache
import os
import reprlib
import signal
import sys
import traceback
import types
from typing import Any, NoReturn

CHANNEL_FD = 3
MAX_VARIABLES = 100
MAY_AWAIT = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT


class TimedOut(BaseException):
    """Not an `Exception`, so that a broad `except` in the running code lets it through."""


def serve() -> None:
    channel = offer_tools(sys.argv.pop())
    # A real __main__, so that pickle and multiprocessing find what the cells define.
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    sys.path.insert(0, "")
    os.set_inheritable(CHANNEL_FD, False)
    myself = os.getpid()
    with open(CHANNEL_FD, "rb", closefd=False) as requests, open(CHANNEL_FD, "w") as replies:
        for number, line in enumerate(requests, 1):
            request = json.loads(line)["request"]
            with channel.listening() if request else contextlib.nullcontext():
                value = run(vars(main), f"<cell {number}>", **request) if request else describe(vars(main))
            for stream in (sys.stdout, sys.stderr):
                with contextlib.suppress(Exception):
                    stream.flush()
            if os.getpid() != myself:
                os._exit(0)
            replies.write(json.dumps({"value": value}) + "\n")
            replies.flush()


def offer_tools(source: str) -> Any:
    """Make `from agentevolver import tools` work, whether or not the package is installed here."""
    calling = types.ModuleType("agentevolver.tools")
    exec(compile(source, "<tools>", "exec", dont_inherit=True), vars(calling))
    try:
        package = importlib.import_module("agentevolver")
    except ImportError:
        package = sys.modules["agentevolver"] = types.ModuleType("agentevolver")
    vars(package).update(tools=calling.tools, ToolError=calling.ToolError)
    sys.modules["agentevolver.tools"] = calling.tools
    return calling.channel


def run(names: dict[str, Any], label: str, code: str, timeout_s: float) -> bool:
    """Run a cell, printing the value of a final expression or the traceback. Return whether it succeeded."""

    def interrupt(*_: object) -> NoReturn:
        raise TimedOut(f"timed out after {timeout_s:g} s; the variables are kept")

    linecache.cache[label] = (len(code), None, code.splitlines(keepends=True), label)
    importlib.invalidate_caches()  # The shell may have installed a package since the last cell.
    signal.signal(signal.SIGALRM, interrupt)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, timeout_s)
            cell = ast.parse(code, label)
            last = cell.body.pop() if cell.body and isinstance(cell.body[-1], ast.Expr) else None
            execute(compile(cell, label, "exec", MAY_AWAIT, dont_inherit=True), names)
            if last:
                execute(
                    compile(ast.Interactive([last]), label, "single", MAY_AWAIT, dont_inherit=True), names
                )
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != label:
            frames = frames.tb_next
        last_own = frames
        while last_own and last_own.tb_next and last_own.tb_next.tb_frame.f_code.co_filename != "<tools>":
            last_own = last_own.tb_next
        if last_own:
            last_own.tb_next = None
        traceback.print_exception(type(error), error, frames, file=sys.__stderr__)
        return False
    return True


def execute(code: types.CodeType, names: dict[str, Any]) -> None:
    awaiting = eval(code, names)
    if isinstance(awaiting, types.CoroutineType):
        task = event_loop().create_task(awaiting)
        try:
            event_loop().run_until_complete(task)
        finally:
            task.cancel()  # After a time-out it would otherwise go on during the next cell that awaits.


@functools.lru_cache(maxsize=1)
def event_loop() -> Any:
    """One for the session, since what a cell opens belongs to it. It runs only while a cell awaits."""
    import asyncio

    return asyncio.new_event_loop()


def describe(names: dict[str, Any]) -> dict[str, str]:
    visible = [name for name in names if not name.startswith("_")][-MAX_VARIABLES:]
    # Text is not shown: cut short, a secret would no longer be recognised and redacted.
    return {
        name: reprlib.repr(names[name])
        if isinstance(names[name], (int, float))
        else type(names[name]).__name__
        for name in visible
    }


if __name__ == "__main__":
    serve()
