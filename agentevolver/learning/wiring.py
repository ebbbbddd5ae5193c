"""Noticing after each task, briefing agents, and giving the gate the earlier runs."""

from agentevolver.agent import BriefingOrder, Runner
from agentevolver.extension import Payoffs
from agentevolver.gate import Gate
from agentevolver.runtime import Services
from agentevolver.session import Tasks
from agentevolver.undo import Undo

from .accepting import Acceptance
from .automatic import AfterTasks
from .briefing import EarlierWork
from .library import Library
from .noticing import Noticer
from .proving import Proofs
from .runs import Runs
from .savings import Savings
from .server import Suggestions
from .tables import note_undo


async def wire(services: Services, runner: Runner, tasks: Tasks, gate: Gate, undo: Undo) -> None:
    for service in (Library, Suggestions, Noticer, Runs, Acceptance):
        services.provide(services.call(service))
    services.provide(services.call(Savings), also_as=Payoffs)
    tasks.after(services.call(AfterTasks).follow)
    tasks.after_call(services.require(Noticer).after_task)
    undo.observers.append(note_undo)
    gate.case_sources.append(services.call(Proofs).add_cases)
    runner.add_briefing(services.call(EarlierWork).briefing, BriefingOrder.NOTICES)
