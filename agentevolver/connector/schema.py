"""A tool's schema in two forms: the original checks arguments, and a looser copy is shown to the model.

One schema that a provider dislikes fails the whole request, whichever tool it belongs to.
"""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from jsonschema import Draft7Validator, Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry

from agentevolver.capability import InvalidRequest

from .names import argument_alias

MAX_SCHEMA_CHARS = 100_000
MAX_BRANCHES = 200
_KEPT_AT_ROOT = ("description", "$defs", "definitions")
_MAPS = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_DATA = ("const", "default", "enum", "examples")

Json = dict[str, Any]


class ArgumentSchema:
    """What one tool takes. Raises `ValueError` for a schema that cannot be used."""

    def __init__(self, schema: Json) -> None:
        if len(json.dumps(schema)) > MAX_SCHEMA_CHARS:
            raise ValueError(f"its schema is over {MAX_SCHEMA_CHARS:,} characters")
        if schema.get("type", "object") != "object":
            raise ValueError("its arguments are not an object")
        # With an empty registry, no reference is ever fetched.
        self._validator = _dialect(schema)(schema, registry=Registry())
        for node in _nodes(schema):
            if isinstance(ref := node.get("$ref"), str) and _target(schema, ref) is None:
                raise ValueError(f"its schema refers to {ref[:100]}, which it does not contain")
        self.shown = _flattened(json.loads(json.dumps(schema)))
        self._names = {argument_alias(name): name for name in self.shown["properties"]}
        self.shown["properties"] = {
            alias: self.shown["properties"][name] for alias, name in self._names.items()
        }
        if "required" in self.shown:
            self.shown["required"] = [argument_alias(name) for name in self.shown["required"]]
        for node in _nodes(self.shown):
            _modernize(node, self.shown)

    def check(self, given: Json) -> Json:
        """Return the arguments under the server's own names, or raise `InvalidRequest`."""
        arguments = {self._names.get(name, name): value for name, value in given.items()}
        try:
            error = best_match(self._validator.iter_errors(arguments))
        except (re.error, RecursionError):
            return arguments  # A pattern that only JavaScript reads, or a cycle. The server checks.
        if error is not None:
            raise InvalidRequest(f"Bad arguments at {error.json_path}: {error.message[:500]}.")
        return arguments


def _dialect(schema: Json) -> Any:
    """A schema that names no dialect is meant to be 2020-12, but many are draft 7."""
    named = {"$schema": str(schema.get("$schema"))}
    dialects: list[Any] = [validator_for(named, Draft202012Validator), Draft7Validator]
    problem = ""
    for dialect in dialects:
        try:
            dialect.check_schema(schema, format_checker=None)
        except SchemaError as error:
            problem = problem or f"{error.json_path}: {error.message[:200]}"
        else:
            return dialect
    raise ValueError(f"its schema is invalid at {problem}")


def _flattened(schema: Json) -> Json:
    """Return a plain object that accepts all that the schema does, as no provider takes a union there."""
    choices: dict[str, list[Any]] = {}
    required: list[str] = []
    waiting: list[tuple[Any, bool]] = [(schema, True)]
    for _ in range(MAX_BRANCHES):
        if not waiting:
            break
        node, binding = waiting.pop(0)
        if not isinstance(node, dict):
            continue
        for name, each in node.get("properties", {}).items():
            if each not in choices.setdefault(name, []):
                choices[name].append(each)
        required += node.get("required", []) if binding else []
        waiting += [(each, binding) for each in node.get("allOf", [])]
        waiting += [(_target(schema, node["$ref"]), binding)] if "$ref" in node else []
        optional = [*node.get("anyOf", []), *node.get("oneOf", []), node.get("then"), node.get("else")]
        waiting += [(each, False) for each in optional if each]
    flat = {"type": "object", **{key: schema[key] for key in _KEPT_AT_ROOT if key in schema}}
    flat["properties"] = {
        name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in choices.items()
    }
    if names := [name for name in dict.fromkeys(required) if name in choices]:
        flat["required"] = names
    return flat


def _modernize(node: Json, root: Json) -> None:
    """Loosen, in place, what a provider refuses: older dialects' forms, and references that now dangle."""
    if isinstance(ref := node.get("$ref"), str) and _target(root, ref) is None:
        del node["$ref"]
    if isinstance(node.get("items"), list) or (node.get("type") == "array" and "items" not in node):
        node["items"] = {}
    for bound in ("exclusiveMinimum", "exclusiveMaximum"):
        if isinstance(node.get(bound), bool):
            del node[bound]


def _nodes(schema: Any) -> Iterator[Json]:
    """Yield a schema and every schema inside it, but not the data that they hold."""
    if isinstance(schema, list):
        for each in schema:
            yield from _nodes(each)
    elif isinstance(schema, dict):
        yield schema
        for key, value in schema.items():
            if key not in _DATA:
                yield from _nodes(list(value.values()) if key in _MAPS and isinstance(value, dict) else value)


def _target(root: Json, ref: str) -> Any:
    """Return what a reference within the schema points to, or `None`."""
    start, *steps = unquote(ref).split("/")
    node: Any = root if start == "#" else None
    for step in steps:
        if isinstance(node, list):
            node = {str(index): each for index, each in enumerate(node)}
        node = node.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
    return node
