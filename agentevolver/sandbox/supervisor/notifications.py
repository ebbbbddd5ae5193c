"""Having the supervisor answer some of a child's system calls. See `man 2 seccomp_unotify`."""

import _socket
import _thread
import errno
import fcntl
import os
import select
import struct
from collections.abc import Callable
from contextlib import suppress

from . import seccomp
from .calling_thread import CallingThread

_SET_FLAGS, _WAKE_ON_THIS_CPU = 0x40082104, 1
_DESCRIPTOR = struct.Struct("i")


class Notifications:
    def __init__(self, program: bytes, answer: Callable[[CallingThread], None]) -> None:
        """`program` is the filter that picks the calls. An `OSError` from `answer` is the call's own."""
        self._program = program
        self._answer = answer
        self._stop: Callable[[], None] | None = None

    def fork(self) -> int:
        """Fork, and answer the child's calls from the moment that it has called `enter`."""
        if self._stop:
            self._stop()
            self._stop = None
        ours, self._handover = _socket.socketpair()
        if pid := os.fork():
            self._handover.close()
            if attached := ours.recvmsg(1, _socket.CMSG_LEN(_DESCRIPTOR.size))[1]:
                self._stop = self._serve(*_DESCRIPTOR.unpack(attached[0][2]))
        ours.close()
        return pid

    def enter(self) -> None:
        """Call in the child, which must not keep the listener: it could answer its own calls."""
        try:
            listener = seccomp.listen(self._program)
            self._handover.sendmsg(
                [b"L"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, _DESCRIPTOR.pack(listener))]
            )
            os.close(listener)
        finally:
            self._handover.close()

    def _serve(self, listener: int) -> Callable[[], None]:
        """Answer in a thread, also while the supervisor waits. Returns what ends it, as a fork requires."""
        with suppress(OSError):  # It only saves time, and is new in Linux 6.6.
            fcntl.ioctl(listener, _SET_FLAGS, _WAKE_ON_THIS_CPU)
        stopped, stopping = os.pipe()
        (running := _thread.allocate_lock()).acquire()

        def run() -> None:
            waiting = select.poll()
            for descriptor in (listener, stopped):
                waiting.register(descriptor, select.POLLIN)
            try:
                while waiting.poll() == [(listener, select.POLLIN)]:
                    with suppress(OSError):  # The caller was interrupted, or has died.
                        self._answer_next(CallingThread(listener))
            finally:
                os.close(listener)  # From now on these calls fail.
                running.release()

        def stop() -> None:
            os.close(stopping)
            running.acquire()
            os.close(stopped)

        _thread.start_new_thread(run, ())
        return stop

    def _answer_next(self, caller: CallingThread) -> None:
        try:
            self._answer(caller)
        except OSError as error:
            caller.answer(error=error.errno or errno.EPERM)
