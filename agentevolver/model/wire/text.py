"""JSON that is valid UTF-8, whatever text it is given."""

import json
import re

from pydantic_core import PydanticSerializationError, to_json

_SURROGATE = re.compile("[\ud800-\udfff]")


def encode(value: object) -> bytes:
    """Return compact UTF-8 JSON. Half a surrogate pair, as from an undecodable file name, becomes U+FFFD."""
    try:
        return to_json(value, inf_nan_mode="null")
    except (PydanticSerializationError, UnicodeEncodeError):
        return fix_surrogates(json.dumps(value, ensure_ascii=False)).encode()


def fix_surrogates(text: str) -> str:
    """Join surrogate pairs that arrived apart, and replace the halves that are left."""
    if text.isascii() or not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
