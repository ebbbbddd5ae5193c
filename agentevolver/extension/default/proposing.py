"""`propose_tool`. It forgives the slips of small models wherever the meaning is plain."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from agentevolver.capability import Context, InvalidRequest, NotFound, Response
from agentevolver.component import Author, Json, Proposal
from agentevolver.gate import MIN_OWN_CASES
from agentevolver.kinds import without_labels
from agentevolver.tool import Tool

from ..feedback import feedback
from ..server import Proposals

_FILE_NAME = re.compile(r"[^\n]+\.py")
_DEF_LINE = re.compile(r"def [^\n]+:")
_SYNONYMS = {
    **dict.fromkeys(("args", "input", "inputs"), "arguments"),
    **dict.fromkeys(("expected", "output", "result"), "expect"),
}
# Never a bare `{}`, which llama.cpp takes for an object: its model could then expect nothing else.
_ANY_VALUE = {"description": "The exact return value"}
_OF_THE_TOOL = ("name", "description", "mutates")
"""A small model repeats these inside a case."""
_CASE = {
    "type": "object",
    "properties": {"arguments": {"type": "object"}, "expect": _ANY_VALUE},
    "required": ["arguments"],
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
    named = {_SYNONYMS.get(key, key): value for key, value in case.items() if key not in _OF_THE_TOOL}
    return {key: decoded(value) if key == "arguments" else value for key, value in named.items()}


Cases = Annotated[
    list[Json],
    BeforeValidator(_tidied),
    WithJsonSchema({"type": "array", "items": _CASE, "minItems": MIN_OWN_CASES}),
]
# A `path` stands in for it, so that it can be shown as required.
Source = Annotated[
    str | None, Field(validation_alias=AliasChoices("source", "path")), WithJsonSchema({"type": "string"})
]


def author_of(ctx: Context) -> Author:
    return Author(
        name=ctx.user.name, kind="agent", session_id=ctx.session_id, task_id=ctx.task_id, call_id=ctx.call_id
    )


class ProposeTool(Tool):
    name: str = Field(default="propose_tool")
    description: str = Field(
        default="Add a reusable tool, or revise one. Give 3 or more cases with different arguments."
    )

    resolves_paths = False
    repeatable = True
    writes_workspace = False

    async def __call__(
        self,
        name: str,
        source: Source,
        cases: Cases,
        description: str | None = None,
        mutates: bool | None = None,
        # A small model fills in every argument that it is shown, so these are accepted but not shown.
        path: SkipJsonSchema[str | None] = None,
        reason: SkipJsonSchema[str | None] = None,
        retire: SkipJsonSchema[list[str] | None] = None,
        *,
        ctx: Context,
    ) -> Response:
        """Check a tool, and make it a draft if it passes.

        Args:
            source: The complete Python code of a function of that name, with type hints and a docstring
            mutates: true only if it writes files
        """
        if not (source or path):
            raise InvalidRequest("Give the tool's code in `source`.")
        if source and _DEF_LINE.fullmatch(source.strip()):
            # The syntax error would quote the line, and a small model would send it again.
            raise InvalidRequest("The function has no body. Send it whole, down to its return statement.")
        if source and source != path:
            path = source.strip() if _FILE_NAME.fullmatch(source.strip()) else None
        proposal = Proposal.model_construct(
            kind="tool",
            name=name,
            files={"tool.py": source or ""},
            cases=cases if path else await without_labels(cases, source or "", name),
            path=path,
            description=description,
            mutates=mutates,
            reason=reason or "",
            retire=tuple(each.strip("[] ") for each in retire or ()),
        )
        try:
            report = await ctx.require(Proposals).propose(proposal, author_of(ctx), ctx)
        except NotFound as error:
            if path and error.message.startswith(f"{path} "):
                raise NotFound(f"{error.message} Send the function's complete code in `source`.") from None
            raise
        return feedback(report, ctx.rights)
