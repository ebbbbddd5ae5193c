"""Telling the agent at work that it has done this before, and how."""

from dataclasses import dataclass

from agentevolver.capability import Context
from agentevolver.config import Config
from agentevolver.model import Message
from agentevolver.session import task_exists
from agentevolver.store import Store, Transaction

from . import tables
from .likeness import keys_of, overlap
from .requests import fenced
from .server import Suggestions, describe
from .terms import asked_terms
from .types import LearningSettings, Sign, Terms

MIN_OVERLAP = 0.45


@dataclass
class EarlierWork:
    store: Store
    config: Config
    suggestions: Suggestions

    async def briefing(self, ctx: Context) -> str:
        request = ctx.optional(Message)
        runs_scripts = any(ctx.rights.allows("tool", name) for name in ("shell", "python_run"))
        if self.config.section(LearningSettings).mode == "off" or request is None or not runs_scripts:
            return ""
        owner = ctx.user.name
        if not await self.store.lookup("SELECT 1 FROM suggestions WHERE owner = ? LIMIT 1", (owner,)):
            return ""
        live = await self.suggestions.live(ctx.user)

        def read(tx: Transaction) -> str:
            # An author must not hear of its hidden run, and a trial of a skill is no task.
            if tables.accepted_in(tx, ctx.session_id) or not task_exists(tx, ctx.task_id or ""):
                return ""
            asked = asked_terms(request.text)
            signs = tables.nearby_signs(
                tx, owner, "repeated_work", keys_of(f"{owner}/repeated_work", Terms(asked))
            )
            for sign in sorted(signs, key=lambda each: overlap(asked, each.terms.asked), reverse=True):
                decision = tables.find_suggestion(tx, tables.undecided(owner, sign.kind, sign.subject).id)
                if decision is None or overlap(asked, sign.terms.asked) < MIN_OVERLAP:
                    continue
                shown = describe(tx, decision, live)
                if shown and shown.status != "dismissed":
                    tools = [each.key.name for each in live if each.key.id in shown.components]
                    return _paragraph(tables.signs_of(tx, decision, limit=1)[0], len(shown.task_ids), tools)
            return ""

        return await self.store.read(read)


def _paragraph(latest: Sign, count: int, written: list[str]) -> str:
    heading = f"This user has had work like this request done {count} times"
    if written:
        return f"{heading}, and {', '.join(written)} was written for it. Use that if it fits."
    return (
        f"{heading}, and has been offered a tool for it. The last such request was: {latest.said}\n"
        f"This is what did it then. Reuse it if it fits:\n{fenced(latest.script)}"
    )
