"""The confined side of the route to the server's proxy."""

import _socket
import errno
import os
import struct
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .calling_thread import CallingThread

_ADDRESS = "127.0.0.1"
_BACKLOG = 1024
_CONNECT_TIMEOUT_S = 5
_TYPE_MASK = 0xF


def listen(plan: dict[str, Any]) -> _socket.socket:
    """Open the port, in whichever network this process is, and add it to the plan."""
    listener = _socket.socket()
    listener.bind((_ADDRESS, 0))
    listener.listen(_BACKLOG)
    plan["proxy_port"] = port = listener.getsockname()[1]
    user = f"sandbox:{plan['password']}@" if plan["password"] else ""
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
        plan["env"][name] = f"http://{user}{_ADDRESS}:{port}"
    plan["env"]["NODE_USE_ENV_PROXY"] = "1"
    return listener


def open_socket(caller: "CallingThread", port: int) -> None:
    """Answer `socket` under Landlock, which judges a port but not an address.

    The child gets one that is connected to the proxy already, and so can be aimed at nothing else.
    """
    family, kind, protocol = (each & 0xFFFFFFFF for each in caller.arguments[:3])
    if family == _socket.AF_UNIX:
        return caller.proceed()
    if family != _socket.AF_INET:
        raise OSError(errno.EAFNOSUPPORT, "only the proxy")
    if kind & _TYPE_MASK != _socket.SOCK_STREAM or protocol not in (0, _socket.IPPROTO_TCP):
        raise OSError(errno.EPERM, "only the proxy")
    made = _socket.socket()
    try:
        # Only a privileged process can undo this, so even disconnected it never leaves the machine.
        made.setsockopt(_socket.SOL_SOCKET, _socket.SO_BINDTODEVICE, b"lo")
        made.settimeout(_CONNECT_TIMEOUT_S)
        made.connect((_ADDRESS, port))
        os.set_blocking(made.fileno(), not kind & _socket.SOCK_NONBLOCK)
        caller.answer_with(made.fileno(), kind)
    finally:
        made.close()


def connect(caller: "CallingThread", port: int, *, unix: bool) -> None:
    """Answer `connect`. `unix` says that Landlock judges Unix sockets, and then it also refuses all TCP."""
    family = struct.unpack("H", caller.read(caller.arguments[1], 2))[0]
    if family == _socket.AF_UNIX and unix:
        return caller.proceed()
    proxy = struct.pack("!H4s", port, _socket.inet_aton(_ADDRESS))
    if family != _socket.AF_INET or caller.read(caller.arguments[1] + 2, len(proxy)) != proxy:
        raise OSError(errno.EPERM, "only the proxy")
    return caller.answer(0)
