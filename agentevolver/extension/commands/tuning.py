"""Tuning a skill's description, and proposing the result."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from agentevolver.capability import Context, Contexts
from agentevolver.component import Author, Components, Json, Key, Proposal, inherited_cases, load_case
from agentevolver.protocol import Call, Commands, Id, Params, command
from agentevolver.skill import (
    MAX_EXAMPLE_CHARS,
    SKILL_FILE,
    Skills,
    TunedSkill,
    TunedVersion,
    Tuner,
    given_examples,
    with_description,
)
from agentevolver.store import Transaction

from ..server import Proposals

MAX_EXAMPLES = 50
MAX_OWN_CASES = 30

Requests = Annotated[
    list[Annotated[str, Field(max_length=MAX_EXAMPLE_CHARS)]], Field(max_length=MAX_EXAMPLES)
]


class TuneSkillParams(Params):
    name: Id
    should_load: Requests = Field(default_factory=list)
    should_not_load: Requests = Field(default_factory=list)
    """With fewer than five of either sort, the model writes ten more of each."""
    model: Id | None = None
    workspace: str | None = Field(None, max_length=4096, pattern=r"^/[^\x00-\x1f]*$")
    """Include the skills of this folder on the gateway's machine."""


@dataclass
class TuningCommands(Commands):
    contexts: Contexts
    skills: Skills
    tuner: Tuner
    components: Components
    proposals: Proposals

    @command(role="operator", changes=True, spends=True)
    async def _command_skill_tune(self, params: TuneSkillParams, call: Call) -> TunedSkill:
        """Improve a description against requests that should and should not load the skill.

        A part of them is held out, to judge the result. For an evolved skill, a better description is
        proposed as a version. `skill.describe` saves it to an installed one.
        """
        given = given_examples(params.should_load, params.should_not_load)
        async with self.contexts.for_work(call.user) as ctx:
            place = replace(ctx, workspace=Path(params.workspace).resolve()) if params.workspace else ctx
            skill = await self.skills.catalogue.get(params.name, place)
            tuned = await self.tuner.tune(skill, given, params.model, place)
            if not (tuned.improved and skill.digest):
                return tuned
            return tuned.model_copy(update={"proposed": await self._propose(tuned, skill.digest, ctx)})

    async def _propose(self, tuned: TunedSkill, digest: str, ctx: Context) -> TunedVersion:
        key = Key("skill", tuned.name)

        def cases(tx: Transaction) -> list[Json]:
            return [load_case(tx, each).body for each in inherited_cases(tx, key)[:MAX_OWN_CASES]]

        files = (await self.components.version(key, digest)).files
        by_model = sum(each.by_model for each in tuned.requests)
        labelled = f" {by_model} of all {len(tuned.requests)} are model-labelled." if by_model else ""
        proposal = Proposal(
            kind="skill",
            name=tuned.name,
            files=files | {SKILL_FILE: with_description(files[SKILL_FILE], tuned.after)},
            cases=await self.components.store.read(cases),
            reason=f"Tuned on {tuned.model}. {tuned.summary}{labelled}",
            base=digest,
        )
        author = Author(name=ctx.user.name, kind="agent")
        report = await self.proposals.propose(proposal, author, replace(ctx, model=tuned.model))
        return TunedVersion(
            version=report.version,
            digest=report.digest,
            verdict=report.verdict,
            live=report.live == report.digest,
        )
