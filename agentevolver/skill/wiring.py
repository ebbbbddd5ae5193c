"""Providing skills, and listing them in the prompt."""

from agentevolver.agent import BriefingOrder, Runner
from agentevolver.config import Config
from agentevolver.runtime import Catalogues, Services
from agentevolver.sandbox import Sandbox

from .server import Skills
from .tuning import Tuner


async def wire(
    services: Services, config: Config, catalogues: Catalogues, sandbox: Sandbox, runner: Runner
) -> None:
    skills = services.provide(Skills(config, sandbox))
    services.provide(services.call(Tuner))
    catalogues.append(skills.catalogue)
    runner.add_briefing(skills.briefing, BriefingOrder.SKILLS)
    runner.add_briefing(skills.briefing_for_request, BriefingOrder.SKILLS)
