"""The protocol's schema as TypeScript types."""

import json
import re

from .document import Schema, name_of

_PRIMITIVES = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean"}

_HEADER = """\
// Generated from the server's types. Do not edit; run:
//   agentevolver schema --format typescript > frontend/src/protocol/generated.ts
"""

_DERIVED = """\
export type Method = keyof Commands;
export type EventType = keyof Events;

/** An event whose `type` decides its `payload`. */
export type GatewayEvent<T extends EventType = EventType> = {
  [K in T]: Omit<Envelope, "type" | "payload"> & { type: K; payload: Events[K] };
}[T];
"""


def to_typescript(schema: Schema) -> str:
    commands = [
        f"{_comment(command['description'], '  ')}  {json.dumps(method)}: "
        f"{{ params: {type_of(command['params'])}; result: {type_of(command['result'])} }};\n"
        for method, command in schema["commands"].items()
    ]
    events = [f"  {json.dumps(name)}: {type_of(ref)};\n" for name, ref in schema["events"].items()]
    blocks = [
        _HEADER,
        f"export const PROTOCOL_VERSION = {schema['protocol_version']};\n",
        f"export type ErrorCode = {' | '.join(map(json.dumps, schema['errors']))};\n",
        f"export interface Commands {{\n{''.join(commands)}}}\n",
        f"export interface Events {{\n{''.join(events)}}}\n",
        _DERIVED,
        *(_declaration(name, definition) for name, definition in schema["$defs"].items()),
    ]
    return "\n".join(blocks)


def identifier(name: str) -> str:
    """Turn a definition's name, which for namesakes holds their modules, into a type's."""
    words = re.split(r"[\W_]+", name.removeprefix("agentevolver__").replace("gateway__commands__", ""))
    return "".join(word[:1].upper() + word[1:] for word in words if word != "types")


def type_of(schema: Schema | bool) -> str:
    match schema:
        case bool():
            return "unknown" if schema else "never"
        case {"$ref": _}:
            return identifier(name_of(schema))
        case {"const": value}:
            return json.dumps(value)
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"anyOf": options} | {"oneOf": options}:
            return " | ".join(dict.fromkeys(map(type_of, options)))
        case {"type": [*kinds]}:
            return " | ".join(type_of(schema | {"type": kind}) for kind in kinds)
        case {"type": "array", "prefixItems": items}:
            return f"[{', '.join(map(type_of, items))}]"
        case {"type": "array"}:
            item = type_of(schema.get("items", True))
            return f"({item})[]" if " | " in item else f"{item}[]"
        case {"type": "object", "properties": properties} if properties:
            return f"{{ {' '.join(_member(name, schema) for name in properties)} }}"
        case {"type": "object", "properties": _}:
            return "Record<string, never>"
        case {"type": "object"}:
            entries: Schema | bool = next(
                iter(schema.get("patternProperties", {}).values()), schema.get("additionalProperties", True)
            )
            return f"Record<string, {type_of(entries)}>"
        case {"type": str(kind)}:
            return _PRIMITIVES.get(kind, kind)
    return "unknown"


def _declaration(name: str, schema: Schema) -> str:
    head = f"{_comment(schema.get('description'), '')}export"
    if not schema.get("properties"):
        return f"{head} type {identifier(name)} = {type_of(schema)};\n"
    members = [
        f"{_comment(field.get('description'), '  ')}  {_member(member, schema)}\n"
        for member, field in schema["properties"].items()
    ]
    return f"{head} interface {identifier(name)} {{\n{''.join(members)}}}\n"


def _member(name: str, owner: Schema) -> str:
    optional = "" if name in owner.get("required", ()) else "?"
    key = name if name.isidentifier() else json.dumps(name)
    return f"{key}{optional}: {type_of(owner['properties'][name])};"


def _comment(text: str | None, indent: str) -> str:
    return f"{indent}/** {' '.join(text.split()).replace('*/', '* /')} */\n" if text else ""
