"""Makes, for a child under Landlock, the calls that Landlock cannot judge.

Landlock has no say over a file's mode, owner, times or attributes, nor over watching it, and can grant /proc
only as a whole. So seccomp hands these calls to the supervisor, which opens what they name, checks what it
has opened, and acts on that descriptor. Nothing that the child changes meanwhile can redirect it.
"""

import errno
import os
import stat
from collections.abc import Callable

from . import proxying, seccomp
from .calling_thread import AT_FDCWD, CallingThread, signed, status_field
from .kernel import call
from .notifications import Notifications

_AT_SYMLINK_NOFOLLOW, _AT_EMPTY_PATH, _IN_DONT_FOLLOW = 0x100, 0x1000, 0x02000000
_MAX_ATTRIBUTE_BYTES = 65536
_UNDER_SELF = (b"/proc/mounts/", b"/proc/net/")

Change = Callable[[CallingThread, bytes, list[int]], int]


def _mode(caller: CallingThread, path: bytes, rest: list[int]) -> int:
    return call("chmod", path, rest[0] & 0o7777)


def _owner(caller: CallingThread, path: bytes, rest: list[int]) -> int:
    return call("chown", path, signed(rest[0]), signed(rest[1]))


def _seconds(caller: CallingThread, path: bytes, rest: list[int]) -> int:
    return call("utime", path, caller.read(rest[0], 16) if rest[0] else None)


def _microseconds(caller: CallingThread, path: bytes, rest: list[int]) -> int:
    return call("utimes", path, caller.read(rest[0], 32) if rest[0] else None)


def _nanoseconds(caller: CallingThread, path: bytes, rest: list[int]) -> int:
    return call("utimensat", AT_FDCWD, path, caller.read(rest[0], 32) if rest[0] else None, 0)


def _set_attribute(caller: CallingThread, path: bytes, rest: list[int]) -> int:
    name, value, size, flags = rest[:4]
    if size > _MAX_ATTRIBUTE_BYTES:
        raise OSError(errno.E2BIG, "too large")
    return call("setxattr", path, caller.text(name), caller.read(value, size), size, signed(flags))


def _remove_attribute(caller: CallingThread, path: bytes, rest: list[int]) -> int:
    return call("removexattr", path, caller.text(rest[0]))


# Each call's numbers by machine; how its first arguments name a file; where its AT_ flags are, if it has any.
_CHANGES: dict[str, tuple[seccomp.Numbers, str, int | None, Change]] = {
    "chmod": ((90, None), "path", None, _mode),
    "fchmod": ((91, 52), "descriptor", None, _mode),
    "fchmodat": ((268, 53), "at", None, _mode),
    "fchmodat2": ((452, 452), "at", 3, _mode),
    "chown": ((92, None), "path", None, _owner),
    "lchown": ((94, None), "link", None, _owner),
    "fchown": ((93, 55), "descriptor", None, _owner),
    "fchownat": ((260, 54), "at", 4, _owner),
    "utime": ((132, None), "path", None, _seconds),
    "utimes": ((235, None), "path", None, _microseconds),
    "futimesat": ((261, None), "at", None, _microseconds),
    "utimensat": ((280, 88), "at", 3, _nanoseconds),
    "setxattr": ((188, 5), "path", None, _set_attribute),
    "lsetxattr": ((189, 6), "link", None, _set_attribute),
    "fsetxattr": ((190, 7), "descriptor", None, _set_attribute),
    "removexattr": ((197, 14), "path", None, _remove_attribute),
    "lremovexattr": ((198, 15), "link", None, _remove_attribute),
    "fremovexattr": ((199, 16), "descriptor", None, _remove_attribute),
}
_OPEN, _OPENAT, _WATCH = (2, None), (257, 56), (254, 27)


class SyscallChecker:
    def __init__(
        self, readable: list[str], writable: list[str], proxy_port: int | None, *, unix: bool
    ) -> None:
        """With a `proxy_port`, that port is all of the network that the child can reach."""
        self._proxy_port, self._unix = proxy_port, unix
        self._socket, self._connect = map(seccomp.number, (seccomp.SOCKET, seccomp.CONNECT))
        self._writable = tuple(os.fsencode(os.path.join(path, "")) for path in writable)
        self._readable = (*self._writable, *(os.fsencode(os.path.join(path, "")) for path in readable))
        self._changes = {seccomp.number(each[0]): each[1:] for each in _CHANGES.values()}
        self._open, self._openat, self._watch = map(seccomp.number, (_OPEN, _OPENAT, _WATCH))
        always = [_WATCH, *(numbers for numbers, *_ in _CHANGES.values())]
        always += [seccomp.SOCKET, seccomp.CONNECT] if proxy_port else []
        program = seccomp.build_notifying(always, reading={_OPEN: 1, _OPENAT: 2})
        self.notifications = Notifications(program, self._answer)

    def _answer(self, caller: CallingThread) -> None:
        if caller.number == self._open:
            _open(caller, AT_FDCWD, *caller.arguments[:2])
        elif caller.number == self._openat:
            _open(caller, *caller.arguments[:3])
        elif caller.number == self._watch:
            self._add_watch(caller)
        elif caller.number == self._socket and self._proxy_port:
            proxying.open_socket(caller, self._proxy_port)
        elif caller.number == self._connect and self._proxy_port:
            proxying.connect(caller, self._proxy_port, unix=self._unix)
        else:
            caller.answer(self._change(caller))

    def _change(self, caller: CallingThread) -> int:
        form, flags_at, change = self._changes[caller.number]
        arguments = caller.arguments if form in ("at", "descriptor") else [AT_FDCWD, *caller.arguments]
        flags = _AT_SYMLINK_NOFOLLOW if form == "link" else 0 if flags_at is None else arguments[flags_at]
        if form == "descriptor" or (form == "at" and not arguments[1] and signed(arguments[0]) != AT_FDCWD):
            path, flags = b"", _AT_EMPTY_PATH
        else:
            path = caller.text(arguments[1])
        if not path and not flags & _AT_EMPTY_PATH:
            raise OSError(errno.ENOENT, "empty")
        with _PinnedFile(
            _path(caller, arguments[0], path), not (path and flags & _AT_SYMLINK_NOFOLLOW)
        ) as file:
            status = os.stat(file.link)
            unnamed = not path and (status.st_nlink == 0 or file.real.startswith((b"pipe:", b"socket:")))
            if not unnamed and not file.is_under(self._writable):
                raise OSError(errno.EPERM, "outside")
            if stat.S_ISCHR(status.st_mode):
                return 0  # `touch /dev/null` is ordinary, but the whole machine sees that file's times.
            caller.confirm()
            return change(caller, file.link, arguments[1 if form == "descriptor" else 2 :])

    def _add_watch(self, caller: CallingThread) -> None:
        descriptor, address, mask = caller.arguments[:3]
        with _PinnedFile(_path(caller, AT_FDCWD, caller.text(address)), not mask & _IN_DONT_FOLLOW) as file:
            if not file.is_under(self._readable):
                raise OSError(errno.EACCES, "outside")
            try:
                watcher = caller.borrow(descriptor)
            except PermissionError:
                # A container may forbid borrowing. Then a thread that swaps the path can beat the check.
                return caller.proceed()
            try:
                caller.confirm()
                caller.answer(call("inotify_add_watch", watcher, file.link, signed(mask & ~_IN_DONT_FOLLOW)))
            finally:
                os.close(watcher)


class _PinnedFile:
    """A file that is pinned, without being opened for reading or writing."""

    def __init__(self, path: bytes, follow: bool) -> None:
        self._descriptor = os.open(path, os.O_PATH | (0 if follow else os.O_NOFOLLOW))
        self.link = b"/proc/self/fd/%d" % self._descriptor

    def __enter__(self) -> "_PinnedFile":
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)

    @property
    def real(self) -> bytes:
        return os.readlink(self.link)

    def is_under(self, folders: tuple[bytes, ...]) -> bool:
        return (self.real + b"/").startswith(folders)


def _path(caller: CallingThread, folder: int, path: bytes) -> bytes:
    if path.startswith(b"/"):
        return caller.own(path)
    return caller.link_to(folder) + (b"/" + path if path else b"")


def _open(caller: CallingThread, folder: int, address: int, flags: int) -> None:
    """Landlock refuses all of /proc. Hand over what is about the machine, or the child's own processes."""
    try:
        path = caller.text(address)
        if not path.startswith(b"/"):
            path = os.path.join(os.readlink(caller.link_to(folder)), path)
    except OSError:
        return caller.proceed()
    if not (path + b"/").startswith(b"/proc/"):
        return caller.proceed()
    if (path + b"/").startswith(_UNDER_SELF):
        path = b"/proc/self" + path.removeprefix(b"/proc")
    with _PinnedFile(caller.own(path), not flags & os.O_NOFOLLOW) as file:
        if not file.is_under((b"/proc/",)):
            return caller.proceed()  # A link led out again, as /proc/self/exe does.
        process = (file.real + b"/").split(b"/")[2]
        if process.isdigit() and not _is_descendant(int(process)):
            raise OSError(errno.ESRCH, "not ours")  # As if it had just ended, which `ps` and its like expect.
        opened = os.open(file.link, os.O_RDONLY | flags & (os.O_DIRECTORY | os.O_NONBLOCK))
        try:
            return caller.answer_with(opened, flags)
        finally:
            os.close(opened)


def _is_descendant(process: int) -> bool:
    while process > 1:
        if (process := status_field(process, b"PPid")) == os.getpid():
            return True
    return False
