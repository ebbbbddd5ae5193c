"""`propose_skill`, `propose_agent` and `propose_environment`."""

from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field

from agentevolver.capability import Context, InvalidRequest, Kind, Response
from agentevolver.component import ENTRY_FILES, Json, Proposal
from agentevolver.tool import Tool

from ..feedback import feedback
from ..server import Proposals
from .proposing import author_of, decoded

Cases = Annotated[list[Json], BeforeValidator(decoded)]

_TASK_CASES = (
    'Give 3+ cases with different tasks, each {"task": what a user would ask, "files": {path: text}} with a '
    "check: expect (the whole answer), expect_contains (texts in it) or expect_files ({path: text}). "
)


class _Proposing(Tool):
    kind: ClassVar[Kind]

    resolves_paths = False
    repeatable = True
    writes_workspace = False

    async def __call__(
        self,
        name: str,
        source: str | None = None,
        *,
        cases: Cases,
        path: str | None = None,
        reason: str | None = None,
        retire: list[str] | None = None,
        ctx: Context,
    ) -> Response:
        """Propose a version.

        Args:
            name: An existing name revises that component.
            source: The text of its one file.
            path: In place of source, a file or folder of the workspace.
            reason: Why it is worth having, for the reviewer.
            retire: Ids of inherited cases that are wrong, for an operator to retire.
        """
        entry = ENTRY_FILES[self.kind]
        if not (source or path):
            raise InvalidRequest(f"Give the text of {entry} in `source`, or the `path` that holds it.")
        proposal = Proposal.model_construct(
            kind=self.kind,
            name=name,
            files={entry: source or ""},
            cases=cases,
            path=None if source else path,
            reason=reason or "",
            retire=tuple(each.strip("[] ") for each in retire or ()),
        )
        report = await ctx.require(Proposals).propose(proposal, author_of(ctx), ctx)
        response, own = feedback(report, ctx.rights), report.check("own_cases")
        if response.success and any(case.trials for case in own.cases):
            # Passing means only that it did no certain harm, so the author is told how it compared.
            return response.model_copy(update={"message": f"{response.message}\n{own.detail}"})
        return response


class ProposeSkillTool(_Proposing):
    name: str = Field(default="propose_skill")
    description: str = Field(
        default="Add or revise a skill: a procedure that has worked, will recur and is not obvious. For a "
        "computation write a tool instead. `source` is a SKILL.md: frontmatter with name and description "
        f"between --- lines, then the steps. With scripts, give the folder's `path`. {_TASK_CASES}"
        "Fresh agents run each task with and without the skill. The skill-creator skill says more."
    )

    kind = "skill"


class ProposeAgentTool(_Proposing):
    name: str = Field(default="propose_agent")
    description: str = Field(
        default="Add or revise a sub-agent for a job that will be delegated again. `source` is YAML with "
        "description and prompt, and optionally tools, skills and agents (lists of names), max_steps, "
        "max_total_tokens, max_time_s and output_schema. It gets no right that its caller lacks. "
        f"{_TASK_CASES}Each task is run with it and with the agent that it would replace."
    )

    kind = "agent"


class ProposeEnvironmentTool(_Proposing):
    name: str = Field(default="propose_environment")
    description: str = Field(
        default="Add or revise an environment: tools that share state through a session. Without state, "
        "write a tool. `source` is a Python class of agentevolver.Environment with the fields name and "
        "description, typed fields for its state, methods under @action with type hints and docstrings, and "
        "get_state(). ValueError refuses. Add the field mutates: bool = True if it writes files. Actions "
        'become tools named <name>_<action>. Give 3+ different cases, each {"steps": [{"action": …, '
        '"arguments": {…}, "expect": …}]}. A step may leave out expect, or have "expect_failure": true. A '
        "case may add expect_state, files, expect_files, http and expect_requests."
    )

    kind = "environment"
