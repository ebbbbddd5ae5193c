"""Reading a proposed tool, opening its bench, and wiring the kind in."""

import ast
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic import Field

from agentevolver.capability import SMALL_SOURCE_CHARS, InvalidRequest, Rank, compute
from agentevolver.component import (
    MAX_DESCRIPTION_CHARS,
    Case,
    Components,
    Json,
    Proposal,
    VersionContent,
    parse_python,
)
from agentevolver.gate import Bench, Candidate, Family
from agentevolver.runtime import Services
from agentevolver.tool import NAME_PATTERN, Tools, tool_manager
from agentevolver.workspace import Workspace

from ...runner import ToolRunner
from ...source import class_fields, read_block, shape_of, unfenced
from ...types import ComponentKind
from .bench import ToolBench
from .calling import EvolvedTools
from .cases import parse_case

_SECTION = re.compile(
    r"^\s*(?:(?:Args|Arguments|Parameters|Returns|Raises|Examples?):?\s*$|:param |>>> )", re.M
)


class ToolFamily(Family):
    kind = "tool"
    entry = "tool.py"
    examiner_guide = (
        'A case is {"arguments": {...}, "expect": <the exact value returned>}, or {"arguments": {...}, '
        '"expect_failure": true} for input that must be refused. It may add "files": {"a.txt": "text"} '
        'for the tool to read, and "tolerance" for a float.'
    )
    second_author_guide = (
        "Define a function with the given name, whose parameters are those of the schema. It returns the "
        "answer, and raises ValueError for input that must be refused. Paths are relative to the working "
        "directory. Import only the standard library and the listed packages."
    )

    def __init__(self, runner: ToolRunner, components: Components) -> None:
        self._runner = runner
        self._components = components

    def check_name(self, name: str) -> None:
        if not re.fullmatch(NAME_PATTERN, name):
            raise InvalidRequest("A tool's name is 1 to 64 letters, digits, underscores and hyphens.")
        if name in tool_manager:
            raise InvalidRequest(f"{name} is a built-in tool, so its name cannot be taken. Choose another.")

    async def read(self, proposal: Proposal) -> VersionContent:
        small = len(proposal.files[self.entry]) <= SMALL_SOURCE_CHARS
        return await compute(_read, proposal.model_copy(update={"cases": []}), self.entry, small=small)

    def parse_case(self, given: Json, workspace: Workspace | None) -> Json:
        return parse_case(given, workspace)

    def input_of(self, case: Case) -> object | None:
        body = case.body
        return (
            None
            if "expect_failure" in body
            else [body["arguments"], *map(body.get, ("files", "http", "tools"))]
        )

    @asynccontextmanager
    async def bench(self, candidate: Candidate, *, secret: bool) -> AsyncIterator[Bench]:
        async with self._runner.scratch(offline=secret, viewpoint=candidate.viewpoint) as scratch:
            yield ToolBench(self._runner, self._components, scratch, candidate.version)


class ToolKind(ComponentKind):
    name: str = Field(default="tool")

    def wire(self, services: Services, tools: Tools) -> Family:
        tools.add(services.call(EvolvedTools), Rank.EVOLVED)
        return services.call(ToolFamily)


def _read(proposal: Proposal, entry: str) -> VersionContent:
    source = unfenced(proposal.files[entry])
    tree = parse_python(source)
    declared = _declared(tree, proposal.key.name) if tree else {}
    description, mutates = declared.get("description"), declared.get("mutates")
    described = " ".join(description.split()) if isinstance(description, str) else ""
    if proposal.mutates is not None:
        mutates = proposal.mutates
    block = read_block(source)
    return VersionContent(
        files=proposal.files | {entry: source},
        description=proposal.description or described[:MAX_DESCRIPTION_CHARS],
        mutates=mutates if isinstance(mutates, bool) else None,
        grants=block.grants,
        uses=block.uses,
        timeout_s=block.timeout_s,
        shape=shape_of(tree) if tree and len(proposal.files) == 1 else None,
    )


def _declared(tree: ast.Module, name: str) -> dict[str, object]:
    """Return the `description` and `mutates` that the source gives the tool, as far as they are constants."""
    found = [
        class_fields(node) if isinstance(node, ast.ClassDef) else _function_fields(node)
        for node in tree.body
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
    ]
    named = (fields for fields in reversed(found) if fields.get("name") in (name, name.replace("-", "_")))
    # As in the sandbox, a class comes before the bare function that it may wrap.
    return min(named, key=lambda fields: "bare" in fields, default={})


def _function_fields(function: ast.FunctionDef | ast.AsyncFunctionDef) -> dict[str, object]:
    prose = _SECTION.split(ast.get_docstring(function) or "", maxsplit=1)[0]
    fields: dict[str, object] = {"name": function.name, "description": prose}
    for decorator in function.decorator_list:
        call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
        match call.func:
            case ast.Name(id="function_tool") | ast.Attribute(attr="function_tool"):
                constants = (each for each in call.keywords if isinstance(each.value, ast.Constant))
                return fields | {str(each.arg): ast.literal_eval(each.value) for each in constants}
    return fields | {"bare": True, "mutates": False}
