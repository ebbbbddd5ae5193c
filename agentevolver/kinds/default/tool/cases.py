"""The format of a tool's cases."""

import ast
import json
from collections.abc import Sequence
from contextlib import suppress

from agentevolver.capability import SMALL_SOURCE_CHARS, InvalidRequest, compute
from agentevolver.component import Json, parse_python, show
from agentevolver.workspace import Workspace

from ...case_calls import check_answers
from ...case_format import check_keys, check_tolerance, with_stored_files
from ...comparing import DEFAULT_TOLERANCE, difference
from ...http_cases import check_http
from ...source import unfenced

EXPECTATIONS = ("expect", "expect_files", "expect_schema")
_KEYS = (
    "arguments",
    "files",
    "tools",
    "http",
    *EXPECTATIONS,
    "expect_requests",
    "expect_failure",
    "tolerance",
)
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}
_NEVER_OBJECTS = {"bool": "boolean", "int": "number", "float": "number", "str": "string"} | dict.fromkeys(
    ("list", "tuple", "set", "List", "Tuple", "Set"), "array"
)
"""Return hints, each with the JSON type that it gives."""


def parse_case(given: Json, workspace: Workspace | None) -> Json:
    """Return a case as it is stored, or raise `InvalidRequest`."""
    check_keys(given, _KEYS)
    case = {"arguments": {}, **given}
    if not isinstance(case["arguments"], dict):
        raise InvalidRequest("arguments must be an object that gives each parameter's value by its name.")
    case = with_stored_files(case, workspace)
    check_http(case)
    check_answers(case)
    match case.get("expect_failure", False):
        case False:
            case.pop("expect_failure", None)
        case True if not any(key in case for key in (*EXPECTATIONS, "tolerance")):
            return case
        case _:
            raise InvalidRequest("expect_failure must be true, and stand alone.")
    if not any(key in case for key in (*EXPECTATIONS, "expect_requests")):
        raise InvalidRequest(f"It expects nothing. Give {', '.join(EXPECTATIONS)} or expect_failure.")
    check_tolerance(case)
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


async def without_labels(cases: Sequence[Json], source: str, name: str) -> list[Json]:
    """Read `{"is_leap": true}` or `"True"` as `true` in an author's new cases, if the tool's hint says so.

    It is done before a case is stored. When comparing, it would let a revision drop an object unnoticed.
    """
    hint = await compute(_return_hint, source, name, small=len(source) <= SMALL_SOURCE_CHARS)
    if hint not in _NEVER_OBJECTS:
        return [*cases]
    return [case | {"expect": _as_hinted(case, hint)} if "expect" in case else case for case in cases]


def _return_hint(source: str, name: str) -> str:
    tree = parse_python(unfenced(source))
    functions = (
        each
        for each in (tree.body if tree else ())
        if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)
    )
    match {each.name: each.returns for each in functions}.get(name.replace("-", "_")):
        case ast.Name(id=hint) | ast.Subscript(value=ast.Name(id=hint)):
            return hint
    return ""


def _as_hinted(case: Json, hint: str) -> object:
    expected = case["expect"][label] if (label := _label(case)) else case["expect"]
    if isinstance(expected, str) and hint != "str":
        with suppress(ValueError, RecursionError):
            value = json.loads(expected.lower() if hint == "bool" else expected)
            if _TYPES.get(type(value)) == _NEVER_OBJECTS[hint]:
                return value
    return expected


def _label(case: Json) -> str | None:
    """Return the key of an `expect` that is one value under a name. An `error` stands for no value."""
    expected = case.get("expect")
    label = next(iter(expected)) if isinstance(expected, dict) and len(expected) == 1 else None
    return None if label == "error" else label


def expected_value(case: Json, data: object) -> object:
    """Return the case's `expect`, in which `{"result": value}` also stands for a value that is no object."""
    expected = case["expect"]
    if isinstance(expected, dict) and expected.keys() == {"result"} and not isinstance(data, dict):
        return expected["result"]
    return expected


def unexpected(case: Json, data: object) -> str | None:
    tolerance = case.get("tolerance", DEFAULT_TOLERANCE)
    problem = difference(expected_value(case, data), data, tolerance)
    if problem and (label := _label(case)) and not difference(case["expect"][label], data, tolerance):
        return f'{problem} Unless the tool must return an object, send "expect": {show(data)}.'
    return problem
