"""Names that every provider accepts, for tools and arguments that were named more freely."""

import hashlib
import re

MAX_NAME_CHARS = 64
MAX_PREFIX_CHARS = 24
_HASH_CHARS = 8


def prefix(server: str) -> str:
    """Return what the names of all of a server's tools begin with."""
    return f"{re.sub(r'[^a-zA-Z0-9-]+', '_', server)[:MAX_PREFIX_CHARS].strip('_') or 'mcp'}__"


def tool_alias(server: str, tool: str) -> str:
    """Return `server__tool`, ending in a hash of both if either had to be altered.

    It depends on no other tool, so it is the same after a restart and whatever else is installed.
    """
    return _acceptable(f"{prefix(server)}{tool}", (server, tool), unaltered=prefix(server) == f"{server}__")


def argument_alias(name: str) -> str:
    return name if re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name) else _acceptable(name, name, unaltered=False)


def _acceptable(name: str, identity: object, *, unaltered: bool) -> str:
    cleaned = re.sub(r"[^a-zA-Z0-9_-]", "_", name)
    if unaltered and cleaned == name and len(name) <= MAX_NAME_CHARS:
        return name
    digest = hashlib.sha256(ascii(identity).encode()).hexdigest()[:_HASH_CHARS]
    return f"{cleaned[: MAX_NAME_CHARS - _HASH_CHARS - 1]}_{digest}"
