"""`from agentevolver import tools`: calling tools from code that runs in the sandbox.

The workspace's own interpreter is also given this source, so it keeps to the standard library of Python 3.8.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import threading
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

CHANNEL_FD = 3
MAX_QUESTION_BYTES = 4 * 1024 * 1024
_READ_BYTES = 65536


class ToolError(Exception):
    """A call was refused, or the tool failed. `name` and `arguments` say which call it was."""

    def __init__(self, message: str, name: str = "", arguments: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.name = name
        self.arguments = dict(arguments or {})


class ToolCalls:
    """Calls tools with the rights, the mode and the versions of whoever runs this code."""

    ToolError = ToolError

    def call(self, name: str, /, **arguments: Any) -> Any:
        """Return the tool's data, or its text if it gives no data. Raises `ToolError`."""
        result = _result(channel.ask({"call": name, "arguments": arguments}), name, arguments)
        if isinstance(result, ToolError):
            raise result
        return result

    def map(self, name: str, calls: Iterable[Mapping[str, Any]]) -> list[Any]:
        """Call a tool once for each dict of arguments. Return the data in order, a `ToolError` for a failure.

        It raises `ToolError` only if the whole batch is refused.
        """
        calls = list(calls)
        answer = channel.ask({"map": name, "calls": calls})
        if "error" in answer:
            raise ToolError(answer["error"], name)
        return [_result(each, name, calls[index]) for index, each in enumerate(answer["results"])]

    def progress(self, done: float, total: float | None = None, message: str = "") -> None:
        """Tell whoever is watching how far the work has come. Where nobody can be, it does nothing."""
        if channel.owner == os.getpid():
            answer = channel.ask({"progress": done, "total": total, "message": message})
            if "error" in answer:
                raise TypeError(answer["error"])


class Channel:
    """The line to the server, which listens only while it waits for the reply to a request of its own."""

    def __init__(self) -> None:
        self.owner: int | None = None
        self._turn = threading.Lock()
        self._received = bytearray()
        self._owed = False

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        """Let the code of one request ask. A thread that outlasts the request waits for the next."""
        if self.owner is None:
            self.owner = os.getpid()
        else:
            self._turn.release()
        try:
            yield
        finally:
            if self.owner == os.getpid():
                self._turn.acquire()
                self._collect()

    def ask(self, question: dict[str, Any]) -> dict[str, Any]:
        if self.owner is None:
            raise ToolError("Only python_run, an evolved tool or an evolved environment can call tools.")
        if self.owner != os.getpid():
            raise ToolError("A child process cannot call tools. To run calls in parallel, use tools.map.")
        line = json.dumps({"question": question}, allow_nan=False, default=_as_json).encode() + b"\n"
        if len(line) > MAX_QUESTION_BYTES:
            raise ToolError(f"The arguments are over {MAX_QUESTION_BYTES:,} bytes. Pass paths, not contents.")
        with self._turn, _alarm_stopped():
            self._collect()
            with open(CHANNEL_FD, "wb", closefd=False) as questions:
                questions.write(line)
            self._owed = True
            return self._collect() or {"error": "No tool can be called at this point."}

    def _collect(self) -> Any:
        """Read the answer that is owed, if any. An interrupt may have left one unread."""
        if not self._owed:
            return None
        while not self._received.endswith(b"\n"):
            if not (data := os.read(CHANNEL_FD, _READ_BYTES)):
                raise SystemExit("The server has gone.")
            self._received += data
        line, self._received, self._owed = self._received, bytearray(), False
        return json.loads(line)["answer"]


@contextlib.contextmanager
def _alarm_stopped() -> Iterator[None]:
    """The time that a call takes, a person's approval included, is not counted against a cell."""
    left = signal.setitimer(signal.ITIMER_REAL, 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *left)


def _result(answer: dict[str, Any], name: str, arguments: Mapping[str, Any]) -> Any:
    return ToolError(answer["error"], name, arguments) if "error" in answer else answer["data"]


def _as_json(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    for method in ("tolist", "isoformat"):  # The numbers and arrays of numpy, and dates.
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"A tool's arguments are JSON, which a {type(value).__name__} is not.")


channel = Channel()
tools = ToolCalls()
