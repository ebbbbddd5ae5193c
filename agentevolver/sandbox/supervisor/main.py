"""The supervisor's loop. Standard input is the control socket.

It never reads a request or a reply: those pass between the server and the child, on descriptors that it only
hands over. So nothing of one call is in the memory from which the next is forked.
"""

import _socket  # `socket` alone would add a tenth to the start of every command.
import gc
import json
import os
import select
import signal
import struct
import sys
import time
from typing import Any

from . import child, orders, proxying
from .confine import Confinement
from .descendants import ProcessTree

WATCH_INTERVAL_S = 0.4
_DESCRIPTORS = struct.Struct("ii")
_FAMILIES = {orders.SOCKET: _socket.AF_INET, orders.SOCKET_IPV6: _socket.AF_INET6}


def main() -> None:
    control = _socket.socket(fileno=0)
    length = int.from_bytes(control.recv(orders.PLAN_LENGTH_BYTES, _socket.MSG_WAITALL))
    plan = json.loads(control.recv(length, _socket.MSG_WAITALL))
    for descriptor in plan.get("inherited", ()):
        os.close(descriptor)
    listener = proxying.listen(plan) if plan["proxied"] else None
    handler = _load(plan) if plan["handler"] else None
    confinement = Confinement(plan)
    rehearsals = []
    if plan.get("preload"):
        from .preloading import preload

        rehearsals = preload(plan)
    wakeup = _catch_signals()
    gc.freeze()  # A collection in the child would otherwise copy every page it shares with us.
    _report(control, listener, ready=True)
    while True:
        order, attached, _, _ = control.recvmsg(1, _socket.CMSG_LEN(_DESCRIPTORS.size))
        if not order:
            os._exit(0)
        if order in _FAMILIES:
            _send_socket(control, order)
        if order != orders.FORK:
            continue  # Meant for a child that has ended meanwhile.
        channel, output = _DESCRIPTORS.unpack(attached[0][2])
        if (pid := confinement.fork()) == 0:
            child.run_child(plan, confinement, handler, rehearsals, channel, output)
        os.close(channel)
        os.close(output)
        _supervise(ProcessTree(pid), control, wakeup, plan)


def _supervise(processes: ProcessTree, control: _socket.socket, wakeup: int, plan: dict[str, Any]) -> None:
    exceeded, strays, gently = None, 0, False
    try:
        exceeded = _wait(processes, control, wakeup, plan)
        if processes.exit_code is not None and processes.reap():
            strays = len(processes.members())
        # A command may have files to put in order. A call has nothing worth waiting for.
        gently = exceeded is None and not plan["handler"]
    finally:
        survivors = processes.end(gently=gently)
    code = -signal.SIGKILL if processes.exit_code is None else processes.exit_code
    _report(control, exit_code=code, exceeded=exceeded, strays=strays, survivors=survivors)


def _wait(processes: ProcessTree, control: _socket.socket, wakeup: int, plan: dict[str, Any]) -> str | None:
    """Return when the child has exited or must be stopped, with the limit that it passed, if any."""
    due: float | None = None
    while processes.reap() and processes.exit_code is None:
        timeout = None if due is None else max(0, due - time.monotonic())
        ready = select.select([0, wakeup], [], [], timeout)[0]
        if wakeup in ready:
            os.read(wakeup, 4096)
        if 0 in ready:
            if (order := control.recv(1)) in _FAMILIES:
                _send_socket(control, order)
            elif order == orders.WATCH:
                due = time.monotonic() + WATCH_INTERVAL_S
            else:
                return None  # Told to stop, or the server is gone.
        if due is not None and time.monotonic() >= due:
            # Resource limits bind one process each, and root is exempt from the one on processes.
            members = processes.members()
            if len(members) > plan["processes"]:
                return "processes"
            if sum(members.values()) > plan["memory_bytes"]:
                return "memory"
            due = time.monotonic() + WATCH_INTERVAL_S
    return None


def _load(plan: dict[str, Any]) -> child.Handler:
    import importlib
    from importlib.machinery import ModuleSpec, PathFinder

    class Checkouts:
        """Finds only our packages. The folder around one may be a workspace, and Landlock comes later."""

        @staticmethod
        def find_spec(name: str, *_: object) -> ModuleSpec | None:
            folder = plan["found_in"].get(name)
            return PathFinder.find_spec(name, [folder]) if folder else None

    sys.path += plan["import_path"]
    sys.meta_path.insert(0, Checkouts)
    module, _, function = plan["handler"].partition(":")
    handler: child.Handler = getattr(importlib.import_module(module), function)
    sys.stdout.flush()
    return handler


def _catch_signals() -> int:
    """Return a descriptor that becomes readable when a child dies."""
    readable, writable = os.pipe()
    os.set_blocking(writable, False)
    signal.set_wakeup_fd(writable, warn_on_full_buffer=False)
    for number in child.SIGNALS:
        # The first process of a namespace is immune to signals from inside it, unless it handles them.
        signal.signal(number, signal.SIG_DFL if os.getpid() == 1 else lambda *_: sys.exit(1))
    signal.signal(signal.SIGCHLD, lambda *_: None)
    return readable


def _send_socket(control: _socket.socket, order: bytes) -> None:
    try:
        made = _socket.socket(_FAMILIES[order])
    except OSError:
        made = None
    _report(control, made, socket=made is not None)


def _report(control: _socket.socket, given: _socket.socket | None = None, /, **fields: object) -> None:
    line = json.dumps(fields).encode() + b"\n"
    if given:
        rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", given.fileno()))
        line = line[control.sendmsg([line], [rights]) :]
        given.close()
    control.sendall(line)
