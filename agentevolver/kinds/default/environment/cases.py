"""The format of an environment's cases: actions taken in order on a new instance."""

from agentevolver.capability import InvalidRequest
from agentevolver.component import Json
from agentevolver.workspace import Workspace

from ...case_calls import check_answers
from ...case_format import check_keys, check_tolerance, with_stored_files
from ...http_cases import HTTP_KEYS, check_http

MAX_STEPS = 100
_KEYS = ("steps", "files", "tools", "expect_state", "expect_files", "tolerance", *HTTP_KEYS)
_STEP_KEYS = ("action", "arguments", "expect", "expect_failure")


def parse_case(given: Json, workspace: Workspace | None) -> Json:
    """Return a case as it is stored, or raise `InvalidRequest`."""
    check_keys(given, _KEYS)
    steps = given.get("steps")
    if not (isinstance(steps, list) and len(steps) <= MAX_STEPS):
        raise InvalidRequest(
            f"steps must list up to {MAX_STEPS} objects, each with an action's name as action."
        )
    case: Json = given | {"steps": [_parse_step(step) for step in steps]}
    case = with_stored_files(case, workspace)
    check_http(case)
    check_answers(case)
    check_tolerance(case)
    if not (expects_a_result(case) or any("expect_failure" in step for step in case["steps"])):
        raise InvalidRequest("It expects nothing. Give a step an expect, or the case an expect_state.")
    return case


def expects_a_result(case: Json) -> bool:
    expectations = case.keys() & {"expect_state", "expect_files", "expect_requests"}
    return bool(expectations) or any("expect" in step for step in case["steps"])


def _parse_step(given: object) -> Json:
    if not (isinstance(given, dict) and isinstance(given.get("action"), str)):
        raise InvalidRequest('A step names its action, as in {"action": "push", "arguments": {"number": 4}}.')
    check_keys(given, _STEP_KEYS, "step")
    step = {"arguments": {}, **given}
    if not isinstance(step["arguments"], dict):
        raise InvalidRequest("A step's arguments must be an object.")
    if step.get("expect_failure") is False:
        del step["expect_failure"]
    if "expect_failure" in step and (step["expect_failure"] is not True or "expect" in step):
        raise InvalidRequest("expect_failure must be true, and cannot go with expect.")
    return step
