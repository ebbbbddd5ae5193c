"""A system call filter for what neither Landlock nor a namespace refuses. See `man 2 seccomp`."""

import ctypes
import errno
import os
import struct
from _socket import AF_INET, AF_INET6, AF_UNIX, SOCK_SEQPACKET, SOCK_STREAM

from .kernel import PR_SET_SECCOMP, call, prctl

Numbers = tuple[int, int | None]
"""A call's number on each machine that has it."""

# For each machine: its column in the tables below, and its AUDIT_ARCH.
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
SOCKET, CONNECT, _SOCKETPAIR = (41, 198), (42, 203), (53, 199)
# With this flag they connect. Each comes with the position of its flags.
_MSG_FASTOPEN = 0x20000000
_SENDING = {"sendto": ((44, 206), 3), "sendmsg": ((46, 211), 2), "sendmmsg": ((307, 269), 3)}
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
# Ways around the checker. Programs do without them, as they must on an older kernel.
_ABSENT = {
    "fanotify_init": (300, 262),
    "setxattrat": (463, 463),
    "removexattrat": (466, 466),
    "file_setattr": (469, 469),
}
_IOCTL, _SECCOMP = (16, 29), (317, 277)
# These need only a descriptor that is open for reading.
_SETTING_IOCTLS = {
    "FS_IOC_SETFLAGS": 0x40086602,
    "FS_IOC_FSSETXATTR": 0x401C5820,
    "FS_IOC_SETVERSION": 0x40087602,
    "EXT4_IOC_SETVERSION": 0x40086604,
}

_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _AND, _RETURN = 0x20, 0x15, 0x35, 0x54, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM
_NOTIFY, _NO_SUCH_CALL = 0x7FC00000, 0x00050000 | errno.ENOSYS
_X32_CALLS = 0x40000000
_SOCKET_TYPE_MASK = 0xF
_FILTER_MODE = 2
_SET_MODE_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 8, 32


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
        program += _when(SOCKET[column], _require(0, allowed))
    if families and not unix:
        # One end of a datagram pair can still send to any named socket.
        program += _when(_SOCKETPAIR[column], _require(1, [SOCK_STREAM, SOCK_SEQPACKET], _SOCKET_TYPE_MASK))
    return b"".join([*program, _step(_RETURN, _ALLOW)])


def number(numbers: Numbers) -> int | None:
    return numbers[_MACHINES[os.uname().machine][0]]


def build_notifying(always: list[Numbers], reading: dict[Numbers, int]) -> bytes:
    """Return a filter to go on top of `build`'s, which hands calls to a listener.

    Those in `reading` open a file, and are handed over only if the argument with their flags says to read it.
    """
    not_reading = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC | os.O_PATH
    checks: dict[Numbers, list[bytes]] = {numbers: [_step(_RETURN, _NOTIFY)] for numbers in always}
    checks |= {numbers: [_step(_RETURN, _NO_SUCH_CALL)] for numbers in _ABSENT.values()}
    checks |= {numbers: _return_if(at, 0, _NOTIFY, not_reading) for numbers, at in reading.items()}
    if CONNECT in always:
        for sending, at in _SENDING.values():
            checks[sending] = _return_if(at, _MSG_FASTOPEN, _REFUSE, _MSG_FASTOPEN)
    checks[_IOCTL] = [step for each in _SETTING_IOCTLS.values() for step in _return_if(1, each, _REFUSE)]
    program = [_step(_LOAD, _NUMBER)]
    for numbers, steps in checks.items():
        if (found := number(numbers)) is not None:
            program += _when(found, steps)
    return b"".join([*program, _step(_RETURN, _ALLOW)])


def build_handing_over(calls: list[Numbers]) -> bytes:
    """Return a filter that hands these calls to a listener, and refuses nothing."""
    architecture = _MACHINES[os.uname().machine][1]
    program = [_step(_LOAD, _ARCHITECTURE), _step(_JUMP_IF_EQUAL, architecture, 1), _step(_RETURN, _ALLOW)]
    program.append(_step(_LOAD, _NUMBER))
    for found in filter(None, map(number, calls)):
        program += _when(found, [_step(_RETURN, _NOTIFY)])
    return b"".join([*program, _step(_RETURN, _ALLOW)])


def listen(program: bytes) -> int:
    """Install a filter, and return the descriptor on which its calls arrive. It needs Linux 5.19."""
    buffer = ctypes.create_string_buffer(program)
    described = struct.pack("HP", len(program) // 8, ctypes.addressof(buffer))
    return call("syscall", number(_SECCOMP), _SET_MODE_FILTER, _NEW_LISTENER | _WAIT_KILLABLE, described)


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


def _return_if(position: int, value: int, action: int, mask: int = 0xFFFFFFFF) -> list[bytes]:
    load = [_step(_LOAD, _ARGUMENTS + 8 * position), _step(_AND, mask)]
    return [*load, _step(_JUMP_IF_EQUAL, value, 0, 1), _step(_RETURN, action)]


def _step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)
