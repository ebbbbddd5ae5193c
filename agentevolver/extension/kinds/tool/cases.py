"""The format of a tool's cases."""

from collections.abc import Sequence

from agentevolver.capability import InvalidRequest
from agentevolver.workspace import Workspace

from ...files import parse_case_files
from ...types import Json
from ..comparing import DEFAULT_TOLERANCE, difference

EXPECTATIONS = ("expect", "expect_files", "expect_schema")
_KEYS = ("arguments", "files", *EXPECTATIONS, "expect_failure", "tolerance")
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


def parse_case(given: Json, workspace: Workspace | None) -> Json:
    """Return a case as it is stored, or raise `InvalidRequest`."""
    if unknown := [key for key in given if key not in _KEYS]:
        raise InvalidRequest(f"{unknown[0][:40]!r} is not part of a case. Use {', '.join(_KEYS)}.")
    case = {"arguments": {}, **given}
    if not isinstance(case["arguments"], dict):
        raise InvalidRequest('arguments must be an object, such as {"year": 2000}.')
    for key in ("files", "expect_files"):
        if key in case and (files := parse_case_files(case.pop(key), workspace)):
            case[key] = files
    match case.get("expect_failure", False):
        case False:
            case.pop("expect_failure", None)
        case True if not any(key in case for key in (*EXPECTATIONS, "tolerance")):
            return case
        case _:
            raise InvalidRequest("expect_failure must be true, and stand alone.")
    if not any(key in case for key in EXPECTATIONS):
        raise InvalidRequest(f"It expects nothing. Give {', '.join(EXPECTATIONS)} or expect_failure.")
    tolerance = case.get("tolerance", 0)
    if type(tolerance) not in (int, float) or tolerance < 0:
        raise InvalidRequest("tolerance must be a number, and not negative.")
    if "expect_schema" in case and (problem := schema_problem(case["expect_schema"])):
        raise InvalidRequest(f"expect_schema is not a JSON Schema: {problem}")
    return case


def schema_problem(schema: object) -> str | None:
    """Say why something is not a JSON Schema. Its patterns are not run."""
    from jsonschema import Draft202012Validator

    try:
        error = next(Draft202012Validator(Draft202012Validator.META_SCHEMA).iter_errors(schema), None)
    except RecursionError:
        return "it is nested too deeply."
    return None if error is None else error.message[:200]


def typed(schema: Json, cases: Sequence[Json]) -> Json:
    """Give each argument that has no type hint the type on which the cases that expect a result agree.

    Shown no type, a small model passes anything, even the schema itself.
    """
    examples = [case["arguments"] for case in cases if "expect_failure" not in case]
    properties = dict(schema["properties"])
    for name, described in properties.items():
        seen = {_TYPES.get(type(each[name])) for each in examples if name in each}
        is_bare = isinstance(described, dict) and described.keys() <= {"description", "default"}
        if is_bare and len(seen) == 1 and (kind := seen.pop()):
            # Some providers refuse an array without `items`.
            properties[name] = described | {"type": kind} | ({"items": {}} if kind == "array" else {})
    return schema | {"properties": properties}


def expected_value(case: Json, data: object) -> object:
    """Return the case's `expect`, in which `{"result": value}` also stands for a value that is no object."""
    expected = case["expect"]
    if isinstance(expected, dict) and expected.keys() == {"result"} and not isinstance(data, dict):
        return expected["result"]
    return expected


def unexpected(case: Json, data: object) -> str | None:
    return difference(expected_value(case, data), data, case.get("tolerance", DEFAULT_TOLERANCE))
