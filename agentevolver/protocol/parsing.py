"""Reading what comes over the wire: JSON, a host and a token. No I/O."""

import math
from ipaddress import ip_address
from typing import Any
from urllib.parse import parse_qs

from pydantic_core import from_json

from agentevolver.capability import TooLarge

from .types import MAX_DEPTH, MAX_INCOMING_BYTES, MAX_VALUES, InvalidJson


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def find_token(authorization: str | None, query: str) -> str | None:
    scheme, _, credentials = (authorization or "").strip().partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip()
    return next(iter(parse_qs(query).get("token", ())), None)


_TOO_DEEP = f"A frame may be nested at most {MAX_DEPTH} levels deep."


def has_too_many_values(data: bytes) -> bool:
    """Tell without building them: each follows a comma or an opening bracket that is outside any string."""
    if len(data) <= MAX_VALUES or sum(map(data.count, b",[{")) <= MAX_VALUES:
        return False
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    if unescaped.count(b'"') > 4 * MAX_VALUES:
        return True
    outside = b"s".join(unescaped.split(b'"')[::2])
    return sum(map(outside.count, b",[{")) - outside.count(b"[]") - outside.count(b"{}") > MAX_VALUES


def parse_json(data: bytes) -> Any:
    """Read strict JSON within the protocol's limits: no NaN, no half of a surrogate pair."""
    if len(data) > MAX_INCOMING_BYTES:
        raise TooLarge(f"A frame may be at most {MAX_INCOMING_BYTES:,} bytes.")
    if has_too_many_values(data):
        raise TooLarge(f"A frame may hold at most {MAX_VALUES:,} values. Send them in several, or as a file.")
    try:
        value = from_json(data, allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise TooLarge(_TOO_DEEP) from None
        raise InvalidJson(f"This is not valid JSON: {error}.") from None
    level = [value]
    for depth in range(MAX_DEPTH + 1):
        below: list[Any] = []
        for item in level:
            kind = type(item)
            if kind is dict or kind is list:
                if depth == MAX_DEPTH:
                    raise TooLarge(_TOO_DEEP)
                below += item.values() if kind is dict else item
            elif kind is float and math.isinf(item):
                raise InvalidJson("A number is too large to represent.")
        if not (level := below):
            break
    return value
