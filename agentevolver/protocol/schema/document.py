"""The built-in commands and events as one JSON Schema document."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue, models_json_schema

from agentevolver.discovery import PACKAGE, import_parts, start_order
from agentevolver.event import payload_types

from ..server import builtin_commands
from ..types import PROTOCOL_VERSION, Envelope, error_types

Schema = dict[str, Any]


def protocol_schema() -> Schema:
    """Return `commands`, `events`, `envelope` and `errors`, whose schemas refer into `$defs`."""
    commands = builtin_commands()
    # An event joins the protocol when the file that declares it is imported.
    for part in ("types", "wiring"):
        list(import_parts(part, start_order()))
    events = {name: kind for name, kind in payload_types().items() if _is_ours(kind)}
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(each.params, "validation") for each in commands]
    sent: list[type[BaseModel]] = [Envelope, *(each.result for each in commands), *events.values()]
    models += [(kind, "serialization") for kind in sent]
    refs, definitions = models_json_schema(list(dict.fromkeys(models)), schema_generator=_Generator)
    return {
        "$schema": _Generator.schema_dialect,
        "title": "The AgentEvolver protocol",
        "protocol_version": PROTOCOL_VERSION,
        "commands": {
            each.method: {
                "description": each.description,
                "role": each.role,
                "changes": each.changes,
                "params": refs[each.params, "validation"],
                "result": refs[each.result, "serialization"],
            }
            for each in commands
        },
        "envelope": refs[Envelope, "serialization"],
        "events": {name: refs[kind, "serialization"] for name, kind in events.items()},
        "errors": {code: inspect.getdoc(kind) for code, kind in sorted(error_types().items())}
        | {"internal_error": "A defect in the server. Its log has the traceback."},
        "$defs": _with_keys(definitions["$defs"], [refs[c.params, "validation"] for c in commands]),
    }


def _with_keys(definitions: Schema, params: list[Schema]) -> Schema:
    """Admit `idempotency_key`, which the gateway takes off before a command sees its parameters."""
    for ref in params:
        definitions[name_of(ref)]["patternProperties"] = {"^idempotency_key$": {"type": "string"}}
    return definitions


def name_of(ref: Schema) -> str:
    return str(ref["$ref"]).rpartition("/")[2]


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith(f"{PACKAGE.name}.")


class _Generator(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        # The server sends every field that has a default, unless the field says when it is left out.
        if self.mode == "serialization" and field["type"] != "typed-dict-field":
            return not field.get("serialization_exclude_if")
        return super().field_is_required(field, total)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        # Pydantic can read fields' docstrings itself, but only at import, which would slow every start.
        described = super().model_schema(schema)
        for kind in filter(_is_ours, schema["cls"].__mro__):
            for name, text in _field_docstrings(kind):
                described.get("properties", {}).get(name, {}).setdefault("description", text)
        return described


def _field_docstrings(kind: type) -> Iterator[tuple[str, str]]:
    try:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
    except OSError:  # It was made at run time.
        return
    for statement, following in pairwise(getattr(definition, "body", ())):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                yield name, inspect.cleandoc(text)
