"""Reading arguments that a model wrote as JSON inside a string. No I/O."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from agentevolver.model import ToolCall

Schema = dict[str, Any]

MAX_ALTERNATIVES = 200
_TYPES: dict[type, set[str]] = {
    type(None): {"null"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    str: {"string"},
    list: {"array"},
    dict: {"object"},
}


def with_declared_types(call: ToolCall, schema: Schema) -> ToolCall:
    """Return the call with `"5"` read as 5 and `'["a"]'` as a list, wherever that is the only reading.

    A string is decoded only where the schema admits no string, and only into a type that it does admit.
    Everything else stays as it was sent, for the tool's own check to judge.
    """
    try:
        arguments = _converted(call.arguments, [schema], schema)
    except RecursionError:
        return call
    return call if arguments == call.arguments else call.model_copy(update={"arguments": arguments})


def _converted(value: Any, schemas: list[Any], root: Schema) -> Any:
    if type(value) not in (str, list, dict):
        return value
    alternatives = [*_alternatives(schemas, root)]
    if isinstance(value, str):
        if any(_admits(each, value) for each in alternatives):
            return value
        try:
            decoded = json.loads(value, object_pairs_hook=_unique, parse_float=_exact, parse_constant=_exact)
        except (ValueError, ArithmeticError):
            return value
        if not any(_admits(each, decoded) for each in alternatives):
            return value
        value = decoded
    fitting = [each for each in alternatives if _admits(each, value)]
    if not any(fitting):
        return value
    if isinstance(value, list):
        return [
            _converted(item, [_item(each, at) for each in fitting], root) for at, item in enumerate(value)
        ]
    if isinstance(value, dict):
        return {
            key: _converted(item, [_field(each, key) for each in fitting], root)
            for key, item in value.items()
        }
    return value


def _alternatives(schemas: list[Any], root: Schema) -> Iterator[Schema]:
    """Yield each shape that a value may have. What is not understood is `{}`, which admits anything."""
    waiting = [*schemas]
    for _ in range(MAX_ALTERNATIVES):
        if not waiting:
            return
        node = waiting.pop()
        if not isinstance(node, dict):
            yield from [] if node is False else [{}]
        elif "type" in node:
            yield node
        elif "$ref" in node:
            section, _, name = str(node["$ref"]).removeprefix("#/").partition("/")
            waiting.append(root.get(section, {}).get(name))
        elif branches := node.get("anyOf") or node.get("oneOf") or node.get("allOf"):
            waiting += branches
        else:
            yield node
    yield {}


def _admits(schema: Schema, value: Any) -> bool:
    if "type" not in schema:
        choices = [schema["const"]] if "const" in schema else schema.get("enum", [value])
        return any(type(choice) is type(value) for choice in choices)
    declared = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    return not _TYPES[type(value)].isdisjoint(declared)


def _item(schema: Schema, index: int) -> Any:
    first = schema.get("prefixItems", ())
    return first[index] if index < len(first) else schema.get("items")


def _field(schema: Schema, key: str) -> Any:
    others = None if "patternProperties" in schema else schema.get("additionalProperties")
    return schema.get("properties", {}).get(key, others)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("A key that is given twice has two readings.")
    return fields


def _exact(text: str) -> float:
    number = float(text)
    if not Decimal(text).is_finite() or Decimal(repr(number)) != Decimal(text):
        raise ValueError("No float is exactly this number.")
    return number
