"""The databases that can hold pages. A client library is imported only when `memory.url` names its server."""

from agentevolver.config import ConfigError

from .base import MAX_REVISIONS, Revision, Storage
from .sql import SqlStorage

__all__ = ["MAX_REVISIONS", "Revision", "SqlStorage", "Storage", "storage_at"]


def storage_at(url: str) -> Storage:
    """Return the storage for an address, without contacting it. It imports, so call it off the event loop."""
    extra = "redis" if url.startswith("redis") else "mongodb"
    try:
        if extra == "redis":
            from .redis import RedisStorage

            return RedisStorage(url)
        from .mongodb import MongoStorage

        return MongoStorage(url)
    except ImportError:
        advice = f"Install it with `pip install 'agentevolver[{extra}]'`."
        raise ConfigError(f"memory.url needs the {extra} extra. {advice}") from None
    except ValueError:
        # The library's own words may quote a part of the password.
        raise ConfigError(
            "memory.url cannot be read. Check its host, port and options, and percent-encode any of "
            "@ : / ? # % in its user and password."
        ) from None
