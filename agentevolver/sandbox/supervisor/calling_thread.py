"""A confined thread that waits in a system call for the supervisor. See `man 2 seccomp_unotify`."""

import errno
import fcntl
import os
import struct

from .kernel import call

_RECEIVE, _SEND, _IS_WAITING, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103
_NOTIFICATION = struct.Struct("=QIIiIQ6Q")
_CONTINUE, _ADD_AND_ANSWER = 1, 2
_PIDFD_OPEN, _PIDFD_GETFD = 434, 438
_MAX_PATH_BYTES = 4096

AT_FDCWD = -100


def signed(argument: int) -> int:
    """Return an argument that is a C `int`."""
    return (argument + 2**31) % 2**32 - 2**31


class CallingThread:
    """Its other threads can change its memory and descriptors at any moment, so read each only once."""

    def __init__(self, listener: int) -> None:
        self._listener = listener
        fcntl.ioctl(listener, _RECEIVE, notification := bytearray(_NOTIFICATION.size))
        fields: tuple[int, ...] = _NOTIFICATION.unpack(notification)
        self._id, self.thread, _, self.number, _, _, *self.arguments = fields

    def read(self, address: int, size: int) -> bytes:
        if self._read_into(data := bytearray(size), address) < size:
            raise OSError(errno.EFAULT, "unreadable")
        return bytes(data)

    def text(self, address: int) -> bytes:
        page = bytearray(_MAX_PATH_BYTES)
        try:
            if (end := page.find(0, 0, self._read_into(page, address))) < 0:
                raise OSError(errno.ENAMETOOLONG, "unterminated")
            return bytes(page[:end])
        finally:
            # What follows the text may be the caller's request, and the next child is forked from here.
            page[:] = bytes(_MAX_PATH_BYTES)

    def link_to(self, descriptor: int) -> bytes:
        """Return the link under /proc to one of its descriptors, or to its working directory."""
        name = b"cwd" if signed(descriptor) == AT_FDCWD else b"fd/%d" % signed(descriptor)
        return b"/proc/%d/%b" % (self.thread, name)

    def own(self, path: bytes) -> bytes:
        """Return an absolute path with the caller's number where it says `self`, which would mean us."""
        for prefix, rest in (
            (b"/proc/self/", b""),
            (b"/proc/thread-self/", b"task/%d/" % self.thread),
            (b"/dev/fd/", b"fd/"),
        ):
            if (path + b"/").startswith(prefix):
                return (b"/proc/%d/%b%b" % (self._process(), rest, path[len(prefix) :])).rstrip(b"/")
        return path

    def borrow(self, descriptor: int) -> int:
        """Return a copy of one of its descriptors."""
        process = call("syscall", _PIDFD_OPEN, self._process(), 0)
        try:
            return call("syscall", _PIDFD_GETFD, process, signed(descriptor), 0)
        finally:
            os.close(process)

    def confirm(self) -> None:
        """Raise `OSError` if it has gone, since its number may then be another process's."""
        fcntl.ioctl(self._listener, _IS_WAITING, struct.pack("Q", self._id))

    def answer(self, value: int = 0, *, error: int = 0) -> None:
        fcntl.ioctl(self._listener, _SEND, struct.pack("QqiI", self._id, value, -error, 0))

    def answer_with(self, descriptor: int, flags: int) -> None:
        request = struct.pack("QIIII", self._id, _ADD_AND_ANSWER, descriptor, 0, flags & os.O_CLOEXEC)
        fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, request)

    def proceed(self) -> None:
        """Let the kernel run the call. Its arguments may have changed by then, but Landlock still holds."""
        fcntl.ioctl(self._listener, _SEND, struct.pack("QqiI", self._id, 0, 0, _CONTINUE))

    def _process(self) -> int:
        return status_field(self.thread, b"Tgid")

    def _read_into(self, buffer: bytearray, address: int) -> int:
        memory = os.open(b"/proc/%d/mem" % self.thread, os.O_RDONLY)
        try:
            return os.preadv(memory, [buffer], address)
        except (OSError, OverflowError):
            raise OSError(errno.EFAULT, "unreadable") from None
        finally:
            os.close(memory)


def status_field(process: int, name: bytes) -> int:
    with open(b"/proc/%d/status" % process, "rb", buffering=0) as file:
        # The process chooses its name, but a line break in it is escaped.
        return int(file.read(4096).partition(b"\n%b:" % name)[2].split(None, 1)[0])
