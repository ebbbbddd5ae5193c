"""Exercism's canonical data, read as cases for the tools in `solutions.py`."""

import ast
import inspect
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from agentevolver.component.text import fingerprint
from agentevolver.component.types import Case, Json

from . import solutions


class CannotMeasure(Exception):
    """The data or the machine would give figures that mean nothing."""


@dataclass(frozen=True, slots=True)
class Exercise:
    name: str
    solution: str
    cases: tuple[Case, ...]


def read_exercises(folder: Path) -> list[Exercise]:
    """Read each exercise that has a solution, from `NAME.json` or `NAME/canonical-data.json`."""
    exercises = []
    for name, solution in _solutions():
        slug = name.replace("_", "-")
        places = (folder / f"{slug}.json", folder / slug / "canonical-data.json")
        if path := next(filter(Path.is_file, places), None):
            try:
                exercises.append(Exercise(name, solution, _cases(json.loads(path.read_bytes()))))
            except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
                raise CannotMeasure(f"{path} is not canonical data: {error!r}") from None
    if not exercises:
        raise CannotMeasure(f"{folder} has no known exercise, such as leap.json or leap/canonical-data.json.")
    return exercises


def _solutions() -> Iterator[tuple[str, str]]:
    module = ast.parse(inspect.getsource(solutions)).body
    imports = [node for node in module if isinstance(node, ast.Import | ast.ImportFrom)]
    for function in module:
        if isinstance(function, ast.FunctionDef):
            used = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
            needed = [each for each in imports if each.names[0].name in used]
            yield function.name, ast.unparse(ast.Module([*needed, function], []))


def _cases(data: Json) -> tuple[Case, ...]:
    listed = list(_leaves(data))
    replaced = {case["reimplements"] for case in listed if "reimplements" in case}
    current = [case for case in listed if case["uuid"] not in replaced]
    # A tool is one function, and a few exercises test several.
    main, _ = Counter(case["property"] for case in current).most_common()[0]
    bodies = [_body(case) for case in current if case["property"] == main]
    # A repeated case could fall in two parts of a split, and so judge what it had helped to choose.
    return tuple({fingerprint(body): Case(fingerprint(body), body) for body in bodies}.values())


def _leaves(group: Json) -> Iterator[Json]:
    for each in group["cases"]:
        yield from _leaves(each) if "cases" in each else [each]


def _body(case: Json) -> Json:
    arguments = {re.sub("(?=[A-Z])", "_", name).lower(): value for name, value in case["input"].items()}
    expected = case["expected"]
    refuses = isinstance(expected, dict) and isinstance(expected.get("error"), str)
    return {"arguments": arguments} | ({"expect_failure": True} if refuses else {"expect": expected})
