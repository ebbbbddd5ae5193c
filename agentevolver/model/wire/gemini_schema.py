"""A tool's JSON Schema, in the part of that language which Gemini takes.

One keyword that it refuses fails the whole request. What it cannot take is said in the description instead,
and the executor still checks each call against the tool's own schema.
"""

from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from ..types import Json
from .text import encode

MAX_DEPTH = 24
MAX_INLINED_BYTES = 100_000
"""References to references multiply. Past this, one gives only its type."""

_KEPT = ("type", "format", "title", "description", "minItems", "maxItems", "minimum", "maximum", "required")
_UNSAID = ("definitions", "discriminator")


def fit_schema(schema: Json) -> Json:
    """Return the schema with no references, and with only the keywords that Gemini lists."""
    return _Fitter(schema).fit(schema, ("#",), 0)


class _Fitter:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._inlined_bytes = 0

    def fit(self, schema: Any, within: tuple[str, ...], depth: int) -> Json:
        """`within` holds the references that led here, which would loop if they were followed again."""
        if not isinstance(schema, dict):
            return {}
        if depth > MAX_DEPTH:
            return _only_type(schema)

        def fit(inner: Any) -> Json:
            return self.fit(inner, within, depth + 1)

        fitted: Json = {}
        unsupported: Json = {}
        bases: list[Json] = []
        for keyword, value in schema.items():
            match keyword, value:
                case "$ref", str():
                    bases.append(self._follow(value, within, depth))
                case "allOf", list():
                    bases += map(fit, value)
                case "properties", dict():
                    fitted[keyword] = {name: fit(each) for name, each in value.items() if each is not False}
                case "anyOf" | "oneOf", list():
                    fitted["anyOf"] = [*map(fit, value)]
                case "items" | "prefixItems", list():
                    fitted["prefixItems"] = [*map(fit, value)]
                case "additionalProperties", bool():
                    fitted[keyword] = value
                case "items" | "additionalProperties", _:
                    fitted[keyword] = fit(value)
                case "enum", list() if all(map(_may_be_listed, value)):
                    fitted["enum"] = value
                case "const", _ if _may_be_listed(value):
                    fitted["enum"] = [value]
                case _ if keyword in _KEPT:
                    fitted[keyword] = value
                case _ if not (keyword.startswith("$") or keyword in _UNSAID):
                    unsupported[keyword] = value
        return _completed(_merged([*bases, fitted]), unsupported)

    def _follow(self, reference: str, within: tuple[str, ...], depth: int) -> Json:
        target: Any = {}
        if reference == "#" or reference.startswith("#/"):
            with suppress(LookupError, TypeError, ValueError):
                found: Any = self._root
                for step in unquote(reference).split("/")[1:]:
                    name = step.replace("~1", "/").replace("~0", "~")
                    found = found[int(name) if isinstance(found, list) else name]
                target = found if isinstance(found, dict) else {}
        if reference in within or self._inlined_bytes > MAX_INLINED_BYTES:
            return _only_type(target)
        self._inlined_bytes += len(encode(target))
        return self.fit(target, (*within, reference), depth + 1)


def _only_type(schema: Json) -> Json:
    return _completed({"type": schema["type"]} if "type" in schema else {}, {})


def _may_be_listed(value: object) -> bool:
    return type(value) in (str, int, float) and value != ""


def _merged(schemas: list[Json]) -> Json:
    merged: Json = {}
    properties: Json = {}
    required: Json = {}
    for schema in schemas:
        merged |= schema
        for name, each in schema.get("properties", {}).items():
            properties[name] = properties.get(name, {}) | each
        if isinstance(schema.get("required"), list):
            required |= dict.fromkeys(schema["required"])
    merged.pop("required", None)
    if properties:
        merged["properties"] = properties
    if required:
        merged["required"] = [*required]
    return merged


def _completed(schema: Json, unsupported: Json) -> Json:
    """Add what Gemini insists on, and say in words what it has no keyword for."""
    if schema.get("type") == "array":
        schema.setdefault("items", {})
    if undefined := [name for name in schema.get("required", ()) if name not in schema.get("properties", {})]:
        schema["properties"] = schema.get("properties", {}) | {name: {} for name in undefined}
    if unsupported:
        schema["description"] = f"{schema.get('description', '')} {encode(unsupported).decode()}".strip()
    return schema
