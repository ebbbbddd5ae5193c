"""Providing the ways in which components are proposed and reviewed."""

from agentevolver.agent import BriefingOrder, Runner
from agentevolver.runtime import Services

from .actions import OperatorActions
from .briefing import ComponentBriefing
from .drafts import DraftConsent
from .held_out import HeldOut
from .hidden import HiddenComponents
from .intake import Intake
from .promoting import Promoter
from .reports import Reports
from .requests import OpenRequests
from .reviews import Reviews
from .server import Proposals
from .watcher import ComponentFolder


async def wire(services: Services, runner: Runner) -> None:
    for service in (
        Reports,
        Reviews,
        Intake,
        OperatorActions,
        OpenRequests,
        DraftConsent,
        Proposals,
        HeldOut,
        Promoter,
        HiddenComponents,
    ):
        services.provide(services.call(service))
    services.on_close(services.require(OpenRequests).close)
    components = services.call(ComponentBriefing)
    runner.add_briefing(components.guidance, BriefingOrder.GUIDANCE)
    runner.add_briefing(components.briefing, BriefingOrder.NOTICES)
    runner.add_briefing(components.waiting, BriefingOrder.NOTICES)
    runner.add_working_state(components.drafts)
    services.start_last(services.call(ComponentFolder))
