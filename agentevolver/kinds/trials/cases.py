"""The format of a skill's or an agent's cases: a task, and a check on the answer or the files."""

import json
from collections.abc import Mapping

from agentevolver.agent import Outcome
from agentevolver.capability import InvalidRequest
from agentevolver.component import Json, canonical, show
from agentevolver.workspace import Workspace

from ..case_format import check_keys, with_stored_files
from ..comparing import difference, file_difference

MAX_TASK_CHARS = 20_000
EXPECTATIONS = ("expect", "expect_contains", "expect_files")
_KEYS = ("task", "files", *EXPECTATIONS)


def parse_case(given: Json, workspace: Workspace | None) -> Json:
    """Return a case as it is stored, or raise `InvalidRequest`."""
    check_keys(given, _KEYS)
    case = dict(given)
    if not (isinstance(task := case.get("task"), str) and task.strip() and len(task) <= MAX_TASK_CHARS):
        raise InvalidRequest(f"task must be what a user would ask, in up to {MAX_TASK_CHARS:,} characters.")
    case = with_stored_files(case, workspace)
    if "expect_contains" in case:
        wanted = case["expect_contains"]
        wanted = case["expect_contains"] = wanted if isinstance(wanted, list) else [wanted]
        if not (wanted and all(isinstance(each, str) and each.strip() for each in wanted)):
            raise InvalidRequest("expect_contains must be some text, or a list of texts.")
    if not any(key in case for key in EXPECTATIONS):
        raise InvalidRequest(f"It expects nothing. Give one of {', '.join(EXPECTATIONS)}.")
    return case


def unmet(
    case: Json, outcome: Outcome, expected: Mapping[str, bytes], files: Mapping[str, bytes]
) -> str | None:
    """Say what a run got wrong, or return `None`."""
    if "expect" in case and (problem := _unexpected(case["expect"], outcome)):
        return problem
    for wanted in case.get("expect_contains", ()):
        if wanted.casefold() not in outcome.text.casefold():
            return f"The answer lacks {show(wanted)}: {show(outcome.text)}"
    return file_difference(_unterminated(expected), _unterminated(files))


def _unexpected(expected: object, outcome: Outcome) -> str | None:
    text = _bare(outcome.text)
    if isinstance(expected, str):
        return difference(_bare(expected), text)
    try:
        value = json.loads(text) if outcome.output is None else outcome.output
        canonical(value)
    except (ValueError, RecursionError, InvalidRequest):
        value = text
    return difference(expected, value)


def _bare(text: str) -> str:
    """Take off the code marks that models put around an answer."""
    text = text.strip()
    if text.startswith("```") and "\n" in text:
        text = text.partition("\n")[2]
    return text.strip("`").strip()


def _unterminated(files: Mapping[str, bytes]) -> dict[str, bytes]:
    # Whether a model ends a file with a newline is chance, and says nothing about its instructions.
    return {name: data.removesuffix(b"\n") for name, data in files.items()}
