"""`propose_tool`. It forgives the slips of small models wherever the meaning is plain."""

import json
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema

from agentevolver.capability import Context, InvalidRequest, Response
from agentevolver.tool import Tool

from ..feedback import feedback
from ..server import Extensions
from ..types import Author, Json, Key, Proposal

_SYNONYMS = {
    **dict.fromkeys(("args", "input", "inputs"), "arguments"),
    **dict.fromkeys(("expected", "output", "result"), "expect"),
}
_CASE = {
    "type": "object",
    "properties": {"arguments": {"type": "object"}, "expect": {}},
    "additionalProperties": True,
}


def decoded(value: Any) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) else value
    return value


def _tidied(cases: Any) -> Any:
    cases = decoded(cases)
    cases = [cases] if isinstance(cases, dict) else cases
    return [_tidied_case(decoded(case)) for case in cases] if isinstance(cases, list) else cases


def _tidied_case(case: Any) -> Any:
    if not isinstance(case, dict):
        return case
    named = {
        _SYNONYMS.get(key, key): value for key, value in case.items() if key not in ("name", "description")
    }
    return {key: decoded(value) if key == "arguments" else value for key, value in named.items()}


Cases = Annotated[list[Json], BeforeValidator(_tidied), WithJsonSchema({"type": "array", "items": _CASE})]


def author_of(ctx: Context) -> Author:
    return Author(
        name=ctx.user.name, kind="agent", session_id=ctx.session_id, task_id=ctx.task_id, call_id=ctx.call_id
    )


class ProposeTool(Tool):
    name: str = Field(default="propose_tool")
    description: str = Field(
        default="Add a reusable tool, or revise one. source: a Python function of that name, with type hints "
        "and a docstring. cases: 3 or more, with different arguments."
    )

    resolves_paths = False
    repeatable = True

    async def __call__(
        self,
        name: str,
        source: str | None = None,
        *,
        cases: Cases,
        path: str | None = None,
        description: str | None = None,
        mutates: bool | None = None,
        reason: str | None = None,
        retire: list[str] | None = None,
        ctx: Context,
    ) -> Response:
        if not (source or path):
            raise InvalidRequest("Give the tool's code in `source`, or the `path` of a file that holds it.")
        proposal = Proposal(
            Key("tool", name),
            {"tool.py": source or ""},
            cases,
            path=None if source else path,
            description=description,
            mutates=mutates,
            reason=reason or "",
            retire=tuple(each.strip("[] ") for each in retire or ()),
        )
        return feedback(await ctx.require(Extensions).propose(proposal, author_of(ctx), ctx))
