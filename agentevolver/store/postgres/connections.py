"""Connections on which SQL and values mean what they do on SQLite."""

import re
from functools import cache, lru_cache
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap, Dumper, Loader
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row

from agentevolver.capability import InvalidRequest, Unavailable

from ..types import Disconnected

Connection = psycopg.Connection[DictRow]

OLDEST_VERSION = 14
FROZEN_S = 5
"""A node that is silent this long inside a transaction loses it, so that its locks hold up nobody."""
LOCK_WAIT_S = 10
DEAD_LINK_S = 10
_LINK = {
    "application_name": "agentevolver",
    "connect_timeout": DEAD_LINK_S,
    "keepalives_idle": DEAD_LINK_S,
    "keepalives_interval": 2,
    "tcp_user_timeout": DEAD_LINK_S * 1000,
}
_SESSION = (
    f"SET idle_in_transaction_session_timeout = '{FROZEN_S}s'; SET lock_timeout = '{LOCK_WAIT_S}s'; "
    f"SET tcp_user_timeout = '{DEAD_LINK_S}s'; SET default_transaction_isolation = 'read committed'"
)
# PostgreSQL's text cannot hold NUL. U+FFFF, which Unicode keeps for internal use, escapes it and itself.
_ESCAPE = "\uffff"
_ESCAPED = re.compile(f"{_ESCAPE}([0{_ESCAPE}])")
_LITERAL_OR_PLACEHOLDER = re.compile(r"'[^']*'|\?")


def options_for(url: str) -> dict[str, Any]:
    """Return what `psycopg.connect` needs. What the URL says of time-outs wins over our defaults."""
    try:
        given = conninfo_to_dict(url)
    except psycopg.Error:
        # psycopg's own message quotes the URL, password and all.
        raise InvalidRequest(
            "AGENTEVOLVER_DATABASE_URL must look like postgresql://user:password@host:5432/database."
        ) from None
    return {**_LINK, **given, "client_encoding": "utf8", "autocommit": True}


def dialect() -> dict[str, Any]:
    """Return the further options of a connection that runs the runtime's SQL."""
    return {"context": _adapters(), "row_factory": dict_row, "cursor_factory": psycopg.RawCursor}


def configure(connection: Connection) -> None:
    connection.execute(_SESSION)


def connect(url: str) -> Connection:
    """Open one connection, or say why this database will not do."""
    try:
        connection: Connection = psycopg.connect(**options_for(url), **dialect())
    except psycopg.Error as error:
        raise disconnected(error) from None
    info = connection.info
    if info.server_version < OLDEST_VERSION * 10_000 or info.parameter_status("server_encoding") != "UTF8":
        connection.close()
        raise Unavailable(f"The database must be PostgreSQL {OLDEST_VERSION} or later, encoded in UTF8.")
    return connection


def disconnected(error: Exception) -> Disconnected:
    return Disconnected(f"PostgreSQL cannot be reached: {reason_of(error)}.")


def reason_of(error: Exception) -> str:
    """Return the first line of an error. The others may quote a row."""
    return " ".join(str(error).partition("\n")[0].split()).rstrip(".")


@lru_cache(maxsize=1024)
def numbered(sql: str) -> bytes:
    """Turn each `?` into `$1`, `$2` and so on."""
    numbers = iter(range(1, len(sql) + 1))
    return _LITERAL_OR_PLACEHOLDER.sub(
        lambda at: f"${next(numbers)}" if at[0] == "?" else at[0], sql
    ).encode()


class _TextDumper(Dumper):
    def dump(self, obj: str) -> bytes:
        return obj.replace(_ESCAPE, _ESCAPE * 2).replace("\0", f"{_ESCAPE}0").encode()


class _TextLoader(Loader):
    def load(self, data: Buffer) -> str:
        text = str(data, "utf-8")
        return _ESCAPED.sub(lambda at: "\0" if at[1] == "0" else _ESCAPE, text) if _ESCAPE in text else text


class _BoolDumper(Dumper):
    """Flags are stored as 0 and 1."""

    def dump(self, obj: bool) -> bytes:
        return b"1" if obj else b"0"


class _NumericLoader(Loader):
    """The sum of whole numbers is `numeric`, which would otherwise come back as a `Decimal`."""

    def load(self, data: Buffer) -> int | float:
        digits = bytes(data)
        return float(digits) if b"." in digits else int(digits)


@cache
def _adapters() -> AdaptersMap:
    adapters = AdaptersMap(psycopg.adapters)
    adapters.register_dumper(str, _TextDumper)
    adapters.register_dumper(bool, _BoolDumper)
    adapters.register_loader("text", _TextLoader)
    adapters.register_loader("numeric", _NumericLoader)
    return adapters
