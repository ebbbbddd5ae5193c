"""A system call filter for what neither Landlock nor a namespace refuses. See `man 2 seccomp`."""

import ctypes
import errno
import os
import struct
from _socket import AF_INET, AF_INET6, AF_UNIX, SOCK_SEQPACKET, SOCK_STREAM

from .kernel import PR_SET_SECCOMP, prctl

# For each machine: its column in the tables below, and its AUDIT_ARCH.
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_SOCKET, _SOCKETPAIR = (41, 198), (53, 199)
_REFUSED = {
    # A second way to open sockets.
    "io_uring_setup": (425, 425),
    # Stores that belong to no path, and so would outlive the call or be shared with the host.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "mq_open": (240, 180),
}
_SYSTEM_V = {
    "shmget": (29, 194),
    "shmat": (30, 196),
    "shmctl": (31, 195),
    "semget": (64, 190),
    "semop": (65, 193),
    "semtimedop": (220, 192),
    "semctl": (66, 191),
    "msgget": (68, 186),
    "msgsnd": (69, 189),
    "msgrcv": (70, 188),
    "msgctl": (71, 187),
}
# Aimed at the supervisor, these would cripple every later child. Each comes with the count of leading
# arguments that are zero when a process means itself.
_ONLY_ON_ITSELF = {
    "prlimit64": ((302, 261), 1),
    "setpriority": ((141, 140), 2),
    "sched_setscheduler": ((144, 119), 1),
    "sched_setattr": ((314, 274), 1),
}

_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _AND, _RETURN = 0x20, 0x15, 0x35, 0x54, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM
_X32_CALLS = 0x40000000
_SOCKET_TYPE_MASK = 0xF
_FILTER_MODE = 2


def supported() -> bool:
    return os.uname().machine in _MACHINES and struct.calcsize("P") == 8


def build(*, internet: bool, unix: bool, families: bool) -> bytes:
    """Return a filter. `families` says to allow only the kinds of socket that the other two name."""
    column, architecture = _MACHINES[os.uname().machine]
    program = [
        _step(_LOAD, _ARCHITECTURE),
        _step(_JUMP_IF_EQUAL, architecture, 1, 0),
        _step(_RETURN, _REFUSE),
        _step(_LOAD, _NUMBER),
        _step(_JUMP_IF_AT_LEAST, _X32_CALLS, 0, 1),
        _step(_RETURN, _REFUSE),
    ]
    for numbers in (*_REFUSED.values(), *_SYSTEM_V.values()):
        program += _when(numbers[column], [_step(_RETURN, _REFUSE)])
    for numbers, zeros in _ONLY_ON_ITSELF.values():
        program += _when(numbers[column], [step for at in range(zeros) for step in _require(at, [0])])
    if families:
        allowed = [AF_INET, AF_INET6] * internet + [AF_UNIX] * unix
        program += _when(_SOCKET[column], _require(0, allowed))
    if families and not unix:
        # One end of a datagram pair can still send to any named socket.
        program += _when(_SOCKETPAIR[column], _require(1, [SOCK_STREAM, SOCK_SEQPACKET], _SOCKET_TYPE_MASK))
    return b"".join([*program, _step(_RETURN, _ALLOW)])


def install(program: bytes) -> None:
    buffer = ctypes.create_string_buffer(program)
    prctl(PR_SET_SECCOMP, _FILTER_MODE, struct.pack("HP", len(program) // 8, ctypes.addressof(buffer)))


def _when(number: int, checks: list[bytes]) -> list[bytes]:
    """Return steps that allow this call if it gets past the checks."""
    return [_step(_JUMP_IF_EQUAL, number, 0, len(checks) + 1), *checks, _step(_RETURN, _ALLOW)]


def _require(position: int, values: list[int], mask: int = 0xFFFFFFFF) -> list[bytes]:
    """Return steps that refuse the call unless an argument has one of these values."""
    jumps = [_step(_JUMP_IF_EQUAL, value, len(values) - index) for index, value in enumerate(values)]
    return [_step(_LOAD, _ARGUMENTS + 8 * position), _step(_AND, mask), *jumps, _step(_RETURN, _REFUSE)]


def _step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)
