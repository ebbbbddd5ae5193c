"""Tuning a skill's description, so that a model loads the skill when it should and only then."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from agentevolver.agent import DEFAULT_AGENT, Agents
from agentevolver.capability import Context, Unavailable
from agentevolver.config import Config
from agentevolver.meter import Account, Meter
from agentevolver.model import Message, Model, ModelError, Request, ToolSchema, Usage, ask_for_json
from agentevolver.tool import Executor

from . import choosing
from .choosing import MIN_EXAMPLES, Example, Examples
from .index import index, suggestions
from .results import TunedRequest, TunedSkill
from .server import Skills
from .types import Skill, SkillSettings

T = TypeVar("T")

MAX_ROUNDS = 3
MAX_AT_ONCE = 4
TIMEOUT_S = 1800


@dataclass
class _Chooser:
    """A model that is shown a session's list of skills, and what it has used so far."""

    model: Model
    prompt: str
    tool: ToolSchema
    skill: Skill
    offered: list[Skill]
    prompt_chars: int
    usage: Usage = field(default_factory=Usage)

    async def ask(self, request: Request, read: Callable[[object], T]) -> T | None:
        reply = await ask_for_json(self.model, request, read)
        self.usage += reply.usage
        return reply.value

    async def mistakes(self, description: str, examples: Sequence[Example]) -> list[Example]:
        """Return the examples on which the model chooses wrongly when the skill has this description."""
        ours = replace(self.skill, skill_file=replace(self.skill.skill_file, description=description))
        skills = [ours if each.name == ours.name else each for each in self.offered]
        slots = asyncio.Semaphore(MAX_AT_ONCE)

        async def is_right(example: Example) -> bool:
            async with slots:
                return await self._loads(skills, example.request) == example.should_load

        try:
            async with asyncio.TaskGroup() as group:
                runs = [group.create_task(is_right(each)) for each in examples]
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return [each for each, run in zip(examples, runs, strict=True) if not run.result()]

    async def _loads(self, skills: list[Skill], request: str) -> bool:
        listed = (index(skills, self.prompt_chars), suggestions(skills, self.prompt_chars, request))
        system = "\n\n".join(filter(None, (self.prompt, *listed)))
        asked = Request(system, [Message.user(request)], [self.tool], choosing.SETTINGS)
        reply = await self.model.reply(asked, lambda *_: None)
        self.usage += reply.usage
        names = (call.arguments.get("name") for call in reply.message.calls if call.name == self.tool.name)
        return any(str(name).strip() == self.skill.name for name in names)


@dataclass
class Tuner:
    skills: Skills
    agents: Agents
    executor: Executor
    meter: Meter
    config: Config

    async def tune(self, skill: Skill, given: Examples, model: str | None, ctx: Context) -> TunedSkill:
        """Look for a better description, and change nothing."""
        offered = await self.skills.catalogue.offered(ctx)
        chooser = _Chooser(
            await self.meter.model(model, Account.of(ctx, "trial", f"skill/{skill.name}")),
            (await self.agents.get(DEFAULT_AGENT, ctx)).prompt,
            (await self.executor.tools.get("skill", ctx)).schema,
            skill,
            offered if any(each.name == skill.name for each in offered) else [*offered, skill],
            self.config.section(SkillSettings).prompt_chars,
        )
        try:
            async with asyncio.timeout(TIMEOUT_S):
                return await _tuned(chooser, given)
        except ModelError as error:
            raise Unavailable(f"The model failed, so nothing was tuned. {error.message}") from None
        except TimeoutError:
            raise Unavailable(f"Tuning was stopped after {TIMEOUT_S} s. Give fewer requests.") from None


async def _tuned(chooser: _Chooser, given: Examples) -> TunedSkill:
    before = chooser.skill.description
    tuning, held_out = (await _enough(chooser, given)).split()
    tried = await _attempts(chooser, tuning)
    # The held-out requests have no say in which is best. They only judge that one.
    best, wrong_after = min(tried, key=lambda each: len(each[1]))
    missed_before = await chooser.mistakes(before, held_out)
    missed_after = missed_before if best == before else await chooser.mistakes(best, held_out)
    improved = best != before and (len(missed_after) < len(missed_before) or not missed_after)
    requests = [
        TunedRequest(
            request=each.request,
            should_load=each.should_load,
            held_out=each in held_out,
            by_model=each.request not in (*given.should_load, *given.should_not_load),
            right_before=each not in (*tried[0][1], *missed_before),
            right_after=each not in (*wrong_after, *missed_after),
        )
        for each in (*held_out, *tuning)
    ]
    was, now = (len(held_out) - len(each) for each in (missed_before, missed_after))
    if best == before:
        lead = "No better description was found" if wrong_after else "No request that was tuned on went wrong"
        summary = f"{lead}. The model chooses rightly on {was} of {len(held_out)} held-out requests."
    else:
        summary = (
            f"With the new description the model chooses rightly on {now} of {len(held_out)} held-out "
            f"requests, against {was} before.{'' if improved else ' That is no gain, so the old one stays.'}"
        )
    return TunedSkill(
        name=chooser.skill.name,
        source=chooser.skill.source,
        model=chooser.model.id,
        before=before,
        after=best,
        improved=improved,
        summary=summary,
        requests=requests,
        usage=chooser.usage,
    )


async def _enough(chooser: _Chooser, given: Examples) -> Examples:
    if given.are_enough:
        return given
    others = [each for each in chooser.offered if each.name != chooser.skill.name]
    written = await chooser.ask(choosing.request_for_examples(chooser.skill, others), Examples.model_validate)
    if written is None or not (examples := given.joined(written)).are_enough:
        raise Unavailable(
            f"The model wrote too few requests. Give {MIN_EXAMPLES} that should load the skill and "
            f"{MIN_EXAMPLES} that should not, or choose another model."
        )
    return examples


async def _attempts(chooser: _Chooser, examples: list[Example]) -> list[tuple[str, list[Example]]]:
    """Return each description that was tried with its mistakes, the present one first."""
    skill = chooser.skill
    tried = [(skill.description, await chooser.mistakes(skill.description, examples))]
    for _ in range(MAX_ROUNDS):
        if not tried[-1][1]:
            break
        request = choosing.request_for_description(skill, examples, tried)
        description = await chooser.ask(request, partial(choosing.description_in, skill))
        if description and description not in dict(tried):
            tried.append((description, await chooser.mistakes(description, examples)))
    return tried
