"""Inside a sandbox that runs no component: checking an answer against `expect_schema`.

An author writes the schema, and a pattern in it could keep the server busy for ever.
"""

from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from referencing import Registry


def handle(request: dict[str, Any]) -> str | None:
    """Return what is wrong with the value, if anything."""
    # An empty registry, so that a `$ref` fetches nothing.
    validator = Draft202012Validator(request["schema"], registry=Registry())
    error = best_match(validator.iter_errors(request["value"]))
    return None if error is None else f"At {error.json_path}: {error.message}"
