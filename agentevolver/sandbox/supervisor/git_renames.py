"""Lets git change a `config` that is mounted read-only, by asking the server to.

git writes `config.lock` and renames it. That rename comes here instead. Nothing rests on this side: the
server judges the new text, and a rename that gets past is refused by the mount.
"""

import errno
import os
from contextlib import suppress

from . import orders, seccomp
from .calling_thread import AT_FDCWD, CallingThread
from .notifications import Notifications

_RENAME, _RENAMEAT = (82, None), (264, 38)


def notifications(configs: list[str], server: int) -> Notifications:
    """`server` is a socket that takes a config's path, and answers that it is saved or why it is not."""
    known = set(map(os.fsencode, configs))
    os.set_inheritable(server, False)

    def answer(caller: CallingThread) -> None:
        if (config := _replaced_config(caller)) not in known:
            return caller.proceed()
        os.write(server, config)
        if (reply := os.read(server, orders.MAX_GIT_MESSAGE_BYTES)) == orders.GIT_CONFIG_SAVED:
            return caller.answer()
        with suppress(OSError), open(caller.borrow(2), "wb") as errors:
            errors.write(reply + b"\n")
        return caller.answer(error=errno.EPERM)

    return Notifications(seccomp.build_handing_over([_RENAME, _RENAMEAT]), answer)


def _replaced_config(caller: CallingThread) -> bytes:
    """Return the real path of the file that its lock is to replace, or nothing for any other rename."""
    given = caller.arguments
    source, folder, target = (
        (given[0], AT_FDCWD, given[1]) if caller.number == seccomp.number(_RENAME) else given[1:4]
    )
    with suppress(OSError):
        path = caller.text(target)
        if path.endswith((b"config", b"config.worktree")) and caller.text(source) == path + b".lock":
            return os.path.realpath(os.path.join(caller.link_to(folder), path))
    return b""
