"""What a forked child does: confine itself, then become a command or answer requests."""

import json
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from io import BufferedReader
from typing import Any, NoReturn

from .confine import Confinement
from .orders import CHANNEL_FD

Handler = Callable[[Any], Any]
Rehearsals = Sequence[Callable[[], object]]

_MAX_ERROR_CHARS = 2000
_CANNOT_RUN, _NOT_FOUND = 126, 127
_MAX_DESCRIPTOR = 256
SIGNALS = (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT)


def run_child(
    plan: dict[str, Any],
    confinement: Confinement,
    handler: Handler | None,
    rehearsals: Rehearsals,
    channel: int,
    output: int,
) -> NoReturn:
    """Never returns: unwinding into the supervisor's frames would make a second supervisor."""
    code = 1
    try:
        _set_up(plan, confinement, channel, output)
        if handler:
            code = _serve(handler, rehearsals, plan["packages"])
        else:
            code = _exec_command(plan["argv"], plan["stateful"])
    except SystemExit as leaving:
        code = leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None)
    finally:
        os._exit(code & 0xFF)


def _set_up(plan: dict[str, Any], confinement: Confinement, channel: int, output: int) -> None:
    try:
        signal.set_wakeup_fd(-1)
        for number in SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        confinement.enter()
        os.chdir(plan["cwd"])
        os.environ.update(plan["env"])
        nothing = os.open(os.devnull, os.O_RDONLY)
    except Exception as error:
        # Said on the control socket, which only code that is not yet confined holds: it cannot be faked.
        os.write(0, json.dumps({"broken": repr(error)}).encode() + b"\n")
        raise
    for source, target in ((nothing, 0), (output, 1), (output, 2), (channel, CHANNEL_FD)):
        os.dup2(source, target)
    os.closerange(CHANNEL_FD + 1, _MAX_DESCRIPTOR)


def _exec_command(argv: list[str], stateful: bool) -> int:
    os.set_inheritable(CHANNEL_FD, stateful)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec would pass that on.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(argv[0], argv)
    except OSError as error:
        os.write(2, os.fsencode(f"{argv[0]}: {error.strerror}\n"))
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_RUN


def _serve(handler: Handler, rehearsals: Rehearsals, packages: list[str]) -> int:
    sys.path[:0] = packages
    os.set_inheritable(CHANNEL_FD, False)
    myself = os.getpid()
    with open(CHANNEL_FD, "rb", closefd=False) as requests, open(CHANNEL_FD, "wb", closefd=False) as replies:
        for line in requests:
            envelope = json.loads(line)
            if "cwd" in envelope:
                os.chdir(envelope["cwd"])
            if envelope.get("rehearsal"):
                _rehearse([partial(handler, envelope["request"]), *rehearsals], requests)
                continue
            reply = _answer(handler, envelope["request"])
            if os.getpid() != myself:
                break  # The handler forked, and this is the copy.
            for stream in (sys.stdout, sys.stderr):
                with suppress(Exception):
                    stream.flush()
            replies.write(reply.encode() + b"\n")
            replies.flush()
            if envelope.get("last"):
                break
    return 0


def _rehearse(steps: Rehearsals, requests: BufferedReader) -> None:
    """Take each step unless the real request has come, which it would only delay."""
    for step in steps:
        os.set_blocking(CHANNEL_FD, False)
        has_come = requests.peek(1)
        os.set_blocking(CHANNEL_FD, True)
        if has_come:
            return
        with suppress(Exception):
            json.dumps(step())


def _answer(handler: Handler, request: Any) -> str:
    try:
        return json.dumps({"value": handler(request)}, allow_nan=False)
    except MemoryError:
        return '{"memory": true}'
    except Exception as error:
        return json.dumps({"error": f"{type(error).__name__}: {error}"[:_MAX_ERROR_CHARS]})
