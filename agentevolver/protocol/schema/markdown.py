"""The protocol's schema as its reference page."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from .document import Schema, name_of
from .typescript import identifier, type_of

_INTRODUCTION = """\
# Protocol reference

Every command, event and error of protocol version {version}. [The gateway](gateway.md) describes the
envelopes, tokens and limits around them. `?` marks a field that may be absent. A command that changes
something also accepts `idempotency_key`.

This page is generated: `agentevolver schema --format markdown > docs/protocol.md`.
"""


def to_markdown(schema: Schema) -> str:
    definitions = schema["$defs"]
    blocks = [_INTRODUCTION.format(version=schema["protocol_version"]).rstrip()]
    for area, methods in groupby(schema["commands"], key=lambda method: method.partition(".")[0]):
        blocks.append(f"## Commands: {area}")
        for method in methods:
            command = schema["commands"][method]
            who = "Any user" if command["role"] == "user" else "Operators only"
            blocks += [f"### `{method}`", command["description"]]
            blocks.append(f"{who}. {'Changes something' if command['changes'] else 'Changes nothing'}.")
            blocks += _fields("Parameter", definitions[name_of(command["params"])])
            blocks += _fields("Result", definitions[name_of(command["result"])])
    blocks += ["## Events", *_described("Field", definitions[name_of(schema["envelope"])])]
    for name, ref in schema["events"].items():
        blocks += [f"### `{name}`", *_described("Payload", definitions[name_of(ref)])]
    errors = [(f"`{code}`", meaning) for code, meaning in schema["errors"].items()]
    blocks += ["## Errors", _table(("Code", "Meaning"), errors), "## Types"]
    for name in sorted(set(re.findall(r'"#/\$defs/([^"]+)"', json.dumps(definitions))), key=identifier):
        blocks += [f"### {identifier(name)}", *_described("Field", definitions[name])]
        if "properties" not in definitions[name]:
            blocks.append(f"`{type_of(definitions[name])}`")
    return "\n\n".join(blocks) + "\n"


def _described(heading: str, model: Schema) -> Iterator[str]:
    if "description" in model:
        yield model["description"]
    yield from _fields(heading, model)


def _fields(heading: str, model: Schema) -> Iterator[str]:
    rows = []
    for name, field in model.get("properties", {}).items():
        required = name in model.get("required", ())
        meaning = field.get("description", "")
        if not required and field.get("default") is not None:
            meaning += f" Default: `{json.dumps(field['default'])}`."
        rows.append((f"`{name}{'' if required else '?'}`", f"`{type_of(field)}`", meaning))
    if rows:
        yield _table((heading, "Type", "Meaning"), rows)


def _table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) + " |"
        for row in (headings, ("---",) * len(headings), *rows)
    )
