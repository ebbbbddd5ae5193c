"""What a tool returned, as JSON. NumPy and pandas are known by their types' modules, and never imported."""

import dataclasses
import math
from collections.abc import ItemsView, Iterator, KeysView, Mapping, Sequence, ValuesView
from decimal import Decimal
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python


def as_json(value: object) -> Any:
    """Return plain JSON data. A missing value, NaN and infinity, which JSON lacks, are null."""
    return to_jsonable_python(_plain(value))


def _plain(value: Any) -> Any:
    """Replace what pydantic cannot write as JSON, or would write in another order in each process."""
    match value:
        case None | str() | int():
            return value
        case float():
            return float(value) if math.isfinite(value) else None
        case Decimal():
            return value if value.is_finite() else None
        case BaseModel() if _holds_a_set(value):
            try:
                return _plain(value.model_dump(by_alias=True))
            except TypeError:  # Pydantic cannot dump a set of models.
                return _plain(dict(value))
        case BaseModel():  # It is best written by its own rules for JSON.
            return _plain(to_jsonable_python(value, fallback=_known))
        case Mapping():
            return {_key(key): _plain(each) for key, each in value.items()}
        case set() | frozenset():
            items = to_jsonable_python([_plain(each) for each in value])
            return sorted(items, key=lambda each: (0, each) if type(each) in (int, float) else (1, str(each)))
        case bytes() | bytearray():
            try:
                return value.decode()
            except UnicodeDecodeError:
                # Left to itself this is a ValueError, which would pass for a refusal.
                raise TypeError("The result holds bytes that are not text. Return them as base64.") from None
        case Sequence() | Iterator() | KeysView() | ValuesView() | ItemsView():
            return [_plain(each) for each in value]
    if dataclasses.is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    libraries = {kind.__module__.partition(".")[0] for kind in type(value).__mro__}
    if "pandas" in libraries:
        return _from_pandas(value)
    if "numpy" in libraries and hasattr(value, "dtype"):
        return _from_numpy(value)
    return _plain(value.tolist()) if hasattr(value, "tolist") else value


def _known(value: object) -> object:
    if (plain := _plain(value)) is value:
        raise TypeError(f"The result holds a {type(value).__name__}, which cannot be written as JSON.")
    return plain


def _key(key: object) -> object:
    if isinstance(key, tuple):
        return tuple(map(_key, key))
    plain = _plain(key)
    return "null" if plain is None and key is not None else key if isinstance(plain, list | dict) else plain


def _from_numpy(value: Any) -> Any:
    if value.dtype.kind in "mM" and value.dtype.name.endswith("[ns]"):  # `tolist` would give bare integers.
        value = value.astype(value.dtype.name.replace("[ns]", "[us]"))
    elif value.dtype.char in "gG":  # `tolist` would give the same extended floats again.
        value = value.astype(float if value.dtype.char == "g" else complex)
    return _plain(value.tolist())


def _from_pandas(value: Any) -> Any:
    if hasattr(type(value), "itertuples"):
        return _plain(_rows(value))
    if hasattr(type(value), "tolist"):
        return _plain(value.tolist())
    match type(value).__name__:
        case "NAType" | "NaTType":
            return None
        case "Period" | "Interval":
            return str(value)
    return value


def _rows(table: Any) -> list[dict[object, object]]:
    """Return an object for each row. The index comes first, unless it only numbers the rows."""
    if not table.columns.is_unique:
        raise TypeError("The result is a table with two columns of the same name. Rename one.")
    index = table.index
    labels = {
        name or ("index" if index.nlevels == 1 else f"level_{level}"): index.get_level_values(level)
        for level, name in enumerate(index.names)
        if name is not None or index.dtype.kind not in "iu"
    }
    columns = labels | dict(table.items())
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _holds_a_set(value: Any) -> bool:
    match value:
        case BaseModel():
            return _holds_a_set(dict(value))
        case dict():
            return any(map(_holds_a_set, value.values()))
        case list() | tuple():
            return any(map(_holds_a_set, value))
    if dataclasses.is_dataclass(value):
        return any(_holds_a_set(getattr(value, field.name)) for field in dataclasses.fields(value))
    return isinstance(value, set | frozenset)
