"""Answers that must fit a schema: asking for one, and reading one."""

import json
import re
from contextlib import suppress
from itertools import islice
from typing import Any, NoReturn, TypeAlias

from pydantic import BaseModel, ValidationError

from agentevolver.capability import describe_invalid

Schema: TypeAlias = type[BaseModel] | dict[str, Any]

MAX_FINDINGS = 8
MAX_FINDING_CHARS = 300
_FENCED = re.compile(r"^```[\w ]*\n(.*?)^```", re.MULTILINE | re.DOTALL)


def check_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Return the schema, or raise `ValueError` if it is not JSON Schema."""
    from jsonschema import Draft202012Validator, SchemaError

    try:
        json.dumps(schema)
        Draft202012Validator.check_schema(schema)
    except TypeError as error:
        raise ValueError(f"it is not JSON: {error}. Put that value in quotes") from None
    except SchemaError as error:
        raise ValueError(f"it is not JSON Schema: {error.message[:MAX_FINDING_CHARS]}") from None
    return schema


def instruction(schema: Schema) -> str:
    """Return the paragraph of the system prompt that asks for this shape."""
    shape = schema if isinstance(schema, dict) else schema.model_json_schema()
    text = json.dumps(shape, ensure_ascii=False, separators=(",", ":"))
    return f"Your final answer is JSON alone, and fits this schema: {text}"


def parse_output(schema: Schema, text: str) -> Any:
    """Return the value in an answer, or raise `ValueError` in words that a model can act on."""
    document, value = _json_in(text)
    if not isinstance(schema, dict):
        try:
            return schema.model_validate_json(document)
        except ValidationError as error:
            raise ValueError(describe_invalid(error)) from None
    from jsonschema import Draft202012Validator
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # With no registry of its own, a validator fetches whatever address a `$ref` names.
    errors = Draft202012Validator(schema, registry=Registry()).iter_errors(value)
    try:
        findings = [f"{each.json_path}: {each.message}" for each in islice(errors, MAX_FINDINGS)]
    except Unresolvable as error:
        raise ValueError(f"the schema refers to {error.ref!r}, which is not part of it") from None
    except RecursionError:
        raise ValueError("it is nested too deeply, or the schema refers to itself without end") from None
    if findings:
        raise ValueError("; ".join(finding[:MAX_FINDING_CHARS] for finding in findings))
    return value


def fits(schema: Schema | None, text: str) -> bool:
    """Whether there is a schema, and the text is an answer of that shape."""
    with suppress(ValueError):
        if schema is not None:
            parse_output(schema, text)
            return True
    return False


def _json_in(text: str) -> tuple[str, Any]:
    """Find JSON as models write it: bare, in a fence, or between sentences."""
    between = [text[text.find(first) : text.rfind(last) + 1] for first, last in ("{}", "[]")]
    for candidate in (text, *reversed(_FENCED.findall(text)), *sorted(between, key=len, reverse=True)):
        with suppress(ValueError, RecursionError):
            return candidate, json.loads(candidate, parse_constant=refuse_constant)
    raise ValueError("it is not valid JSON")


def refuse_constant(constant: str) -> NoReturn:
    raise ValueError(f"JSON has no {constant}")
