"""Landlock: an allow-list of paths that a process places on itself. See `man 7 landlock`."""

import os
import stat
import struct

from .kernel import call

# These numbers are the same on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_BENEATH = 1

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_CHAR, _MAKE_BLOCK = 1 << 6, 1 << 11
_REFER, _TRUNCATE, _IOCTL_DEV, _RESOLVE_UNIX = 1 << 13, 1 << 14, 1 << 15, 1 << 16
_RIGHTS_SINCE = {1: (1 << 13) - 1, 2: _REFER, 3: _TRUNCATE, 5: _IOCTL_DEV, 9: _RESOLVE_UNIX}
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEV
_TCP_SINCE_ABI = 4
_BIND_AND_CONNECT = 0b11
_SCOPES_SINCE_ABI = 6
_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11

UNIX_SOCKETS_SINCE_ABI = 9


def abi() -> int:
    """Return the kernel's Landlock version. Raises `OSError` if it has none."""
    return call("syscall", _CREATE_RULESET, None, 0, 1)


def ruleset(readable: list[str], writable: list[str], version: int, *, tcp: bool = True) -> int:
    """Return a descriptor of rules that allow these paths and nothing else that `version` can refuse."""
    handled = sum(rights for since, rights in _RIGHTS_SINCE.items() if version >= since)
    scoped = _ABSTRACT_SOCKETS_AND_SIGNALS if version >= _SCOPES_SINCE_ABI else 0
    attributes = struct.pack(
        "QQQ", handled, 0 if tcp or version < _TCP_SINCE_ABI else _BIND_AND_CONNECT, scoped
    )
    rules = call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for path in readable:
        _allow(rules, path, _EXECUTE | _READ_FILE | _READ_DIR)
    for path in writable:
        _allow(rules, path, handled & ~(_MAKE_CHAR | _MAKE_BLOCK))
    return rules


def allow_listing(rules: int, folders: list[str]) -> None:
    """Allow the names in and below these folders to be read, and no file's content."""
    for folder in folders:
        _allow(rules, folder, _READ_DIR)


def restrict(rules: int) -> None:
    call("syscall", _RESTRICT_SELF, rules, 0)


def _allow(rules: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except (FileNotFoundError, PermissionError):
        return
    try:
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            rights &= _FILE_RIGHTS
        call("syscall", _ADD_RULE, rules, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
    finally:
        os.close(descriptor)
