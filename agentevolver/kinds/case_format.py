"""The parts of a case's format that several kinds of component share."""

from collections.abc import Sequence

from agentevolver.capability import InvalidRequest
from agentevolver.component import FILE_KEYS, Json, parse_case_files
from agentevolver.workspace import Workspace


def check_keys(given: Json, known: Sequence[str], what: str = "case") -> None:
    if unknown := [key for key in given if key not in known]:
        raise InvalidRequest(f"{unknown[0][:40]!r} is not part of a {what}. Use {', '.join(known)}.")


def with_stored_files(given: Json, workspace: Workspace | None) -> Json:
    """Return a case with its `files` and `expect_files` as they are stored. An empty one is left out."""
    case = dict(given)
    for key in FILE_KEYS:
        if key in case and (files := parse_case_files(case.pop(key), workspace)):
            case[key] = files
    return case


def check_tolerance(case: Json) -> None:
    tolerance = case.get("tolerance", 0)
    if type(tolerance) not in (int, float) or tolerance < 0:
        raise InvalidRequest("tolerance must be a number, and not negative.")
