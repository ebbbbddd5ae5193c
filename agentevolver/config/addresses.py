"""Printing an address without the password in it."""

import re
from typing import Any

from .redactor import REDACTED

# People paste passwords unescaped, so one runs to the last `@`. `host:8080/a@b` has a port instead.
# The bounds keep the cost linear in text that a client wrote.
_PASSWORD = re.compile(r"(://[^\s/:\[]{0,256}:)(?!\d+/)[^\s\"]{1,2048}@")


def hide_passwords(data: Any) -> Any:
    """Return text or JSON-like data with each address's password masked, however short or common it is.

    It is for what the runtime says of its own settings. The redactor hides only values that it was told of.
    """
    if isinstance(data, str):
        return _PASSWORD.sub(rf"\1{REDACTED}@", data)
    if isinstance(data, dict):
        return {key: hide_passwords(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [hide_passwords(item) for item in data]
    return data
