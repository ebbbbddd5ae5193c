"""`Suggestions`: listing a user's suggestions from their signs, and dismissing one."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from agentevolver.capability import Context, NotFound, User
from agentevolver.component import CatalogueEntry, LiveVersions, clip, counted
from agentevolver.config import Config
from agentevolver.event import RUNTIME_STREAM, Log
from agentevolver.model import Usage
from agentevolver.session import next_task
from agentevolver.store import Transaction

from . import tables
from .library import Library
from .likeness import describes
from .results import Suggestion
from .terms import asked_terms
from .types import Decision, LearningSettings, Sign, Status, SuggestionsChanged, are_enough

TITLE_CHARS = 100
NOTICING_WAIT_S = 10
_described = lru_cache(maxsize=4096)(asked_terms)


class Suggestions:
    def __init__(self, log: Log, config: Config, live_versions: LiveVersions, library: Library) -> None:
        self._log = log
        self._config = config
        self._live_versions = live_versions
        self._library = library
        self._noticing: dict[asyncio.Future[None], str] = {}

    @contextmanager
    def noticing(self, owner: str) -> Iterator[None]:
        """Have the owner's lists wait for a block, so that one asked for after a task counts that task."""
        done = asyncio.get_running_loop().create_future()
        self._noticing[done] = owner
        try:
            yield
        finally:
            del self._noticing[done]
            done.set_result(None)

    async def noticed(self, owner: str | None) -> None:
        """Wait for the blocks of `noticing` of one owner, or of all."""
        if pending := [done for done, whose in self._noticing.items() if owner in (None, whose)]:
            await asyncio.wait(pending, timeout=NOTICING_WAIT_S)

    async def live(self, user: User) -> list[CatalogueEntry]:
        return await self._live_versions.available(None, Context(Path(), user=user))

    async def of(self, user: User, *, decided: bool = False) -> list[tuple[Decision, Suggestion]]:
        """Return a user's open suggestions, newest first, and with `decided` the others too."""
        settings = self._config.section(LearningSettings)
        if settings.mode == "off":
            return []
        await self.noticed(user.name)
        live = await self.live(user)
        about_library = await self._library.findings(user, live, settings) if user.is_operator else []

        def read(tx: Transaction) -> list[tuple[Decision, Suggestion]]:
            decisions = tables.suggestions_of(tx, user.name)
            decisions += tables.suggestions_of(tx, user.name, dismissed=True) if decided else []
            found = [(each, shown) for each in decisions if (shown := describe(tx, each, live))]
            for finding in about_library:
                decision = tables.find_suggestion(tx, finding.decision.id) or finding.decision
                found.append(
                    (decision, _shown(tx, decision, finding.title, finding.detail, finding.components))
                )
            return [each for each in found if decided or each[1].status == "open"]

        return await self._log.store.read(read)

    async def get(self, user: User, suggestion_id: str) -> tuple[Decision, Suggestion]:
        for each in await self.of(user, decided=True):
            if each[0].id == suggestion_id:
                return each
        raise NotFound("You have no such suggestion. It may no longer apply, so list your suggestions again.")

    async def dismiss(self, user: User, suggestion_id: str) -> None:
        decision, _ = await self.get(user, suggestion_id)

        def write(tx: Transaction) -> None:
            tables.dismiss(tx, decision)
            self._log.record(tx, RUNTIME_STREAM, SuggestionsChanged())

        await self._log.store.write(write)


def describe(tx: Transaction, decision: Decision, live: Sequence[CatalogueEntry]) -> Suggestion | None:
    """Build a suggestion from the signs that it has now, or return `None` if it no longer applies."""
    signs = tables.signs_of(tx, decision)
    if not are_enough(signs):
        return None
    said = clip(signs[0].said, TITLE_CHARS)
    times = f"{len(signs)} times in {counted(len({each.task.session_id for each in signs}), 'session')}"
    if decision.kind == "repeated_correction":
        return _shown(
            tx, decision, said, f"You have said this {times}. Accept to have it remembered.", [], signs
        )
    if decision.kind == "repeated_work":
        if decision.accepted_ms is None and tool_for(signs, live):
            return None
        detail = f"This was done {times}. Accept to have a tool or a skill written from those runs."
        return _shown(tx, decision, said, detail, [], signs)
    key = next((each.key for each in live if each.digest == decision.subject), None)
    if key is None:
        return None
    if decision.kind == "crashing_tool":
        title, detail = f"{key.name} keeps crashing", f"It crashed {times}. Accept to have it repaired."
    else:
        title = f"{key.name} keeps being worked around"
        detail = f"A script did its work {times}. Accept to have it revised from those runs."
    return _shown(tx, decision, title, detail, [key.id], signs)


def tool_for(signs: Sequence[Sign], live: Sequence[CatalogueEntry]) -> CatalogueEntry | None:
    """Return a live tool that says it does the work of these signs."""
    latest = signs[-3:]
    for tool in (each for each in live if each.key.kind == "tool"):
        description = _described(f"{tool.key.name} {tool.description}")
        if 2 * sum(describes(description, sign.terms) for sign in latest) > len(latest):
            return tool
    return None


def _shown(
    tx: Transaction,
    decision: Decision,
    title: str,
    detail: str,
    about: Sequence[str],
    signs: Sequence[Sign] = (),
) -> Suggestion:
    written = [key.id for key in tables.components_from(tx, decision)]
    status: Status = "open"
    if decision.dismissed:
        status = "dismissed"
    elif decision.accepted_ms is not None and (
        written
        or decision.kind == "repeated_correction"
        or (decision.session_id and next_task(tx, decision.session_id))
    ):
        status = "accepted"
    return Suggestion(
        suggestion_id=decision.id,
        kind=decision.kind,
        title=title,
        detail=detail,
        status=status,
        can_accept=decision.kind != "unused_component",
        task_ids=[each.task.task_id for each in signs],
        steps=sum(each.task.steps for each in signs),
        usage=sum((each.task.usage for each in signs), Usage()),
        duration_ms=sum(each.task.duration_ms for each in signs),
        components=[*dict.fromkeys([*about, *written])],
        session_id=decision.session_id,
    )
