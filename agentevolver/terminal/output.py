"""Printing. Results go to standard output; errors and remarks go to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agentevolver.capability import AgentEvolverError

# Controls other than tab and newline, the marks that reorder text, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Return text that a terminal will show and not obey: an escape becomes `\\x1b`."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def remark(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    """Print one line of JSON, indented if a person is reading. A model is printed as the gateway sent it."""
    narrow = not sys.stdout.encoding.lower().startswith("utf")
    text = json.dumps(value, ensure_ascii=narrow, indent=2 if sys.stdout.isatty() else None, default=_as_sent)
    print(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text), flush=True)


def _as_sent(value: object) -> object:
    from pydantic import BaseModel
    from pydantic_core import to_jsonable_python

    if not isinstance(value, BaseModel):
        return to_jsonable_python(value)
    # `model_dump` would leave out the fields that a later release has added.
    aliases = {name: field.serialization_alias for name, field in type(value).model_fields.items()}
    return {aliases.get(name) or name: item for name, item in value if name in value.model_fields_set}


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "None.") -> None:
    """Print aligned columns, one row a line and nothing cut, so that `grep` and `awk` work on them."""
    from rich.cells import cell_len

    table = [["" if cell is None else " ".join(printable(str(cell)).split()) for cell in row] for row in rows]
    if not table:
        remark(empty)
        return
    table.insert(0, [heading.upper() for heading in headings])
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        print("  ".join(padded).rstrip())


def print_error(error: "AgentEvolverError", *, as_json: bool = False) -> None:
    from agentevolver.config import hide_passwords

    message = hide_passwords(error.message)
    remark(f"error: {message}")
    if as_json:
        print_json({"error": {"code": error.code, "message": message, "details": error.details}})
