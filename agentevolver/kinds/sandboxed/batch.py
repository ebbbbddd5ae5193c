"""Inside the sandbox: calling one tool on many inputs, where a process for each would take seconds."""

import io
import json
import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import replace
from types import ModuleType
from typing import Any

from agentevolver.tool import Tool, function_tool

from .loading import load
from .samples import ENTRY
from .tool import Loaded, call, find

MAX_SLOW_CALLS = 3
MAX_REPLY_BYTES = 30_000


class _TooSlow(BaseException):
    """Not an `Exception`, so that the tool's own handlers let it through."""


def handle(request: dict[str, Any]) -> list[dict[str, Any] | None]:
    """Reply for each of `inputs`, with `None` where a call took more than `cpu_s` or said too much."""
    module = load(request["files"], ENTRY, Tool=Tool, function_tool=function_tool)
    code = compile(request["files"][ENTRY], ENTRY, "exec", dont_inherit=True)
    first, workspace = find(module, request["name"]), os.getcwd()
    # Building the validator is most of a call, but one that knows a class cannot outlive that class.
    shares_signature = not _defines_a_class(module)

    def fresh() -> Loaded:
        """Run the source again, so that no global, default argument or file remembers an earlier call."""
        if request["writes"]:
            os.chdir(tempfile.mkdtemp(dir=workspace))
        exec(code, vars(module))
        tool = find(module, request["name"])
        return replace(tool, signature=first.signature) if shares_signature else tool

    replies: list[dict[str, Any] | None] = []
    slow = 0
    for arguments in request["inputs"]:
        reply = None
        if slow < MAX_SLOW_CALLS:
            try:
                with _limited(request["cpu_s"]):
                    reply = _sendable(call(fresh(), request | {"arguments": arguments}))
            except (_TooSlow, MemoryError):
                slow += 1
        replies.append(reply)
    return replies


def _defines_a_class(module: ModuleType) -> bool:
    return any(
        isinstance(each, type) and each.__module__ == module.__name__ for each in vars(module).values()
    )


def _sendable(reply: dict[str, Any]) -> dict[str, Any] | None:
    try:
        size = len(json.dumps(reply, allow_nan=False, ensure_ascii=False).encode())
    except (ValueError, RecursionError):
        return None
    return reply if size <= MAX_REPLY_BYTES else None


@contextmanager
def _limited(cpu_s: float) -> Iterator[None]:
    """Count CPU time, so that a busy machine gives the same verdict. Printing would add up to a flood."""

    def interrupt(*_: object) -> None:
        raise _TooSlow

    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, cpu_s, cpu_s)
    try:
        with redirect_stdout(printed := io.TextIOWrapper(io.BytesIO())), redirect_stderr(printed):
            yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
