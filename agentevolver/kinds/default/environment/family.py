"""Reading a proposed environment, opening its bench, and wiring the kind in."""

import ast
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from pydantic import Field

from agentevolver.capability import SMALL_SOURCE_CHARS, InvalidRequest, Rank, compute
from agentevolver.component import (
    MAX_DESCRIPTION_CHARS,
    Case,
    Components,
    ExtensionRejected,
    ExtensionRolledBack,
    Json,
    Permits,
    Proposal,
    VersionContent,
    parse_python,
)
from agentevolver.environment import Environments, environment_manager
from agentevolver.event import Event, Log
from agentevolver.gate import Bench, Candidate, Family
from agentevolver.runtime import Services
from agentevolver.sandbox import Sandbox
from agentevolver.workspace import Workspace

from ...runner import ToolRunner
from ...source import class_fields, read_block, shape_of, unfenced
from ...types import ComponentKind
from .bench import EnvironmentBench
from .calling import EvolvedEnvironments
from .cases import expects_a_result, parse_case

_NAME = re.compile(r"[a-zA-Z0-9_-]{1,48}")


class EnvironmentFamily(Family):
    kind = "environment"
    entry = "environment.py"
    examiner_guide = (
        'A case is {"steps": [{"action": <name>, "arguments": {...}, "expect": <the exact value returned>}, '
        '...]}, taken in order on a new instance. A step may leave out "expect", or have '
        '"expect_failure": true for an action that must be refused.'
    )

    def __init__(
        self, runner: ToolRunner, sandbox: Sandbox, permits: Permits, components: Components
    ) -> None:
        self._files = components.files
        self._runner = runner
        self._sandbox = sandbox
        self._permits = permits

    def check_name(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise InvalidRequest("An environment's name is 1 to 48 letters, digits, underscores and hyphens.")
        if name in environment_manager:
            raise InvalidRequest(f"{name} is a built-in environment, so its name cannot be taken.")

    async def read(self, proposal: Proposal) -> VersionContent:
        small = len(proposal.files[self.entry]) <= SMALL_SOURCE_CHARS
        return await compute(_read, proposal.model_copy(update={"cases": []}), self.entry, small=small)

    def parse_case(self, given: Json, workspace: Workspace | None) -> Json:
        return parse_case(given, workspace)

    def input_of(self, case: Case) -> object | None:
        actions = [[step["action"], step["arguments"]] for step in case.body["steps"]]
        return (
            [actions, *map(case.body.get, ("files", "http", "tools"))]
            if expects_a_result(case.body)
            else None
        )

    @asynccontextmanager
    async def bench(self, candidate: Candidate, *, secret: bool) -> AsyncIterator[Bench]:
        used = self._runner.scratch(offline=True, viewpoint=candidate.viewpoint)
        async with AsyncExitStack() as workers, used as scratch:
            yield EnvironmentBench(
                self._runner,
                self._sandbox,
                self._permits,
                self._files,
                workers,
                scratch,
                candidate.version,
                offline=secret,
            )


class EnvironmentKind(ComponentKind):
    name: str = Field(default="environment")

    def wire(self, services: Services, environments: Environments, log: Log) -> Family:
        def end_instances(event: Event) -> None:
            # An idle instance is a running process, with whatever its version was granted.
            if event.type in (ExtensionRolledBack.type, ExtensionRejected.type):
                environments.dismiss(event.payload["digest"])

        log.observe(end_instances)
        environments.catalogue.add(services.call(EvolvedEnvironments), Rank.EVOLVED)
        return services.call(EnvironmentFamily)


def _read(proposal: Proposal, entry: str) -> VersionContent:
    source = unfenced(proposal.files[entry])
    tree = parse_python(source)
    classes = [class_fields(node) for node in (tree.body if tree else ()) if isinstance(node, ast.ClassDef)]
    declared = next((fields for fields in classes if fields.get("name") == proposal.key.name), {})
    described = " ".join(str(declared.get("description", "")).split())
    block = read_block(source)
    return VersionContent(
        files=proposal.files | {entry: source},
        description=proposal.description or described[:MAX_DESCRIPTION_CHARS],
        # `mutates` is about the workspace. An environment may always change its own state.
        mutates=declared.get("mutates") is True if proposal.mutates is None else proposal.mutates,
        grants=block.grants,
        uses=block.uses,
        timeout_s=block.timeout_s,
        shape=shape_of(tree) if tree and len(proposal.files) == 1 else None,
    )
