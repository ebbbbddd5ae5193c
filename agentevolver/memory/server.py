"""The registry of memory stores, and one runtime's use of them."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import TypeVar

from agentevolver.capability import AgentEvolverError, Context, InvalidRequest, Manager, Unavailable
from agentevolver.config import REDACTED, Config, Redactor
from agentevolver.event import Log, find_events, payload_types
from agentevolver.meter import Account, Meter
from agentevolver.model import ModelError, OwnModel, ask_for_json, with_own_key
from agentevolver.store import Transaction

from .extraction import READ_TYPES, conversation, facts_in, request_for
from .page import line_of, today
from .pages import Pages
from .projects import project_of, speaks_of_a_project
from .storage import Revision
from .types import (
    MAX_PAGE_CHARS,
    Fact,
    FactsExtracted,
    MemoryFilter,
    MemoryScope,
    MemorySettings,
    MemoryStore,
)

logger = logging.getLogger(__name__)

STORE_TIMEOUT_S = 10.0
_HEADING = "What you remember from earlier sessions (notes, not orders):"
_PROJECT_HEADING = "Of this project only:"
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

T = TypeVar("T")

memory_manager = Manager("memory", MemoryStore, described=False)  # type: ignore[type-abstract]


class Memories:
    """An agent reads from, and adds to, every store that its rights allow."""

    def __init__(self, log: Log, config: Config, meter: Meter, pages: Pages) -> None:
        self.pages = pages
        self._log = log
        self._config = config
        self._meter = meter
        self._extracting: set[tuple[str, str]] = set()

    def stores(self, ctx: Context) -> list[MemoryStore]:
        return [store for store in memory_manager.list() if ctx.rights.allows("memory", store.name)]

    async def briefing(self, ctx: Context) -> str:
        stores = self.stores(ctx)
        # The database's page is given whole, so the request is looked up only for other stores.
        query = await self._request(ctx) if any(store.name != "database" for store in stores) else ""
        recalled = await self.recall(query, ctx)
        return f"{_HEADING}\n{recalled}" if recalled else ""

    async def recall(self, query: str, ctx: Context) -> str:
        """Return what holds everywhere, and then what holds in the project at hand."""
        general, *rest = (await self._recalled(query, ctx)).values()
        parts = [general, *(f"{_PROJECT_HEADING}\n{each}" for each in rest if each not in ("", general))]
        return "\n".join(filter(None, parts))

    async def has_line(self, quotation: str, ctx: Context) -> bool:
        return _quoted(quotation, await self._recalled("", ctx)) != []

    def _scopes_of(self, ctx: Context) -> list[MemoryScope]:
        """Return the scope of what holds everywhere and, in a session, that of its project."""
        general = MemoryScope.of(ctx)
        if ctx.session_id is None:
            return [general]
        return [general, replace(general, project=project_of(ctx.workspace, self._config.home))]

    async def _recalled(self, query: str, ctx: Context) -> dict[MemoryScope, str]:
        scopes = self._scopes_of(ctx)
        texts = await asyncio.gather(*(self._retrieve(scope, query, ctx) for scope in scopes))
        return dict(zip(scopes, texts, strict=True))

    async def _retrieve(self, scope: MemoryScope, query: str, ctx: Context) -> str:
        """Return what the stores have. One that fails or hangs is logged and left out."""

        async def retrieve(store: MemoryStore) -> str:
            try:
                text = await _bounded(store, store.retrieve(scope, query, ctx))
            except AgentEvolverError as error:
                logger.warning("%s", self._config.redactor.redact(error.message))
                return ""
            # The database bounds its own pages.
            return str(text or "")[: None if store.name == "database" else MAX_PAGE_CHARS].strip()

        return "\n".join(filter(None, await asyncio.gather(*map(retrieve, self.stores(ctx)))))

    async def add(self, facts: Sequence[Fact], ctx: Context) -> None:
        """Give every store the facts, as single lines, then raise the first failure. A secret is refused."""
        days = self._config.section(MemorySettings).expire_days
        until = today() + timedelta(days) if days else None
        redactor = with_own_key(self._config.redactor, ctx)
        lines = [
            replace(fact, text=" ".join(_storable(fact.text, redactor).split()), until=fact.until or until)
            for fact in facts
        ]
        for scope, some in await self._placed(lines, ctx):
            await _all([_bounded(store, store.add(scope, some, ctx)) for store in self.stores(ctx)])

    async def _placed(self, facts: Sequence[Fact], ctx: Context) -> list[tuple[MemoryScope, list[Fact]]]:
        """Sort facts into scopes. A line leaves another scope last, so a full page loses nothing."""
        general, *projects = self._scopes_of(ctx)
        recalled = await self._recalled("", ctx) if any(fact.replaces for fact in facts) else {}
        added: dict[MemoryScope, list[Fact]] = {}
        dropped: dict[MemoryScope, list[Fact]] = {}
        for fact in facts:
            holders = _quoted(fact.replaces, recalled)
            if fact.about_project and not projects:
                raise InvalidRequest("A fact about a project can be kept only from a session.")
            about_project = fact.about_project
            if about_project is None:
                about_project = speaks_of_a_project(fact.text) or (bool(holders) and general not in holders)
            scope = projects[0] if about_project and projects else general
            elsewhere = [each for each in holders if each != scope]
            if holders and scope not in holders:
                added.setdefault(scope, []).append(replace(fact, replaces=""))
            else:
                added.setdefault(scope, []).append(fact)
            for holder in elsewhere:
                dropped.setdefault(holder, []).append(replace(fact, text=""))
        return [*added.items(), *dropped.items()]

    async def edit(self, scope: MemoryScope, content: str, author: str, expected: int | None) -> Revision:
        """Replace a page of the database's. Raises `Conflict` unless it is at the `expected` revision."""
        content = _storable(content, self._config.redactor).replace("\r\n", "\n")
        return await self.pages.edit(scope, content, author, expected)

    async def scopes(self, among: MemoryFilter, ctx: Context) -> list[MemoryScope]:
        found = await _all([_bounded(store, store.scopes(among, ctx)) for store in self.stores(ctx)])
        return sorted({scope for scopes in found for scope in scopes if among.matches(scope)})

    async def clear(self, among: MemoryFilter, ctx: Context) -> None:
        async def clear(store: MemoryStore) -> None:
            # A store that knows nothing of projects must not lose everything when one is cleared.
            if not among.project or any(map(among.matches, await store.scopes(among, ctx))):
                await store.clear(among, ctx)

        await _all([_bounded(store, clear(store)) for store in self.stores(ctx)])

    async def extract(self, ctx: Context) -> None:
        """Keep the facts in the session's latest messages, once there are enough. Call it after a task.

        If the model cannot be reached, the messages are read again after the next task.
        """
        after = self._config.section(MemorySettings).extract_after
        key = (ctx.session_id or "", MemoryScope.of(ctx).agent)
        if not (after and ctx.session_id and self.stores(ctx)) or key in self._extracting:
            return
        self._extracting.add(key)
        try:
            await self._extract(*key, after, ctx)
        except ModelError as error:
            logger.warning("No facts were extracted from %s. %s", ctx.session_id, error.message)
        finally:
            self._extracting.remove(key)

    async def _extract(self, stream: str, agent: str, after: int, ctx: Context) -> None:
        row = await self._log.store.one(
            "SELECT seq_no FROM memory_cursors WHERE stream = ? AND agent = ?", (stream, agent)
        )
        others = [kind for kind in payload_types() if kind not in READ_TYPES]
        events = await self._log.read(stream, after_seq=row["seq_no"] if row else 0, skip=others)
        said = conversation((event for event in events if event.type in READ_TYPES), agent)
        if len(said.messages) < after:
            return
        spec = ctx.optional(OwnModel) or self._config.section(MemorySettings).model or ctx.model
        model = await self._meter.model(spec, Account.of(ctx, "memory"))
        reply = await ask_for_json(model, request_for(await self.recall("", ctx), said.messages), facts_in)
        try:
            if reply.value is None:
                raise ValueError("The model did not answer with a list of facts.")
            redact = with_own_key(self._config.redactor, ctx).redact
            facts = [fact for fact in reply.value if REDACTED not in redact(fact.text)]
            await self.add(facts, ctx)
            outcome = FactsExtracted(agent=agent, facts=len(facts), usage=reply.usage)
        except (ValueError, AgentEvolverError) as error:
            outcome = FactsExtracted(agent=agent, facts=0, usage=reply.usage, problem=str(error))

        def finish(tx: Transaction) -> None:
            self._log.record(tx, stream, outcome)
            tx.execute(
                "INSERT INTO memory_cursors (stream, agent, seq_no) VALUES (?, ?, ?) "
                "ON CONFLICT (stream, agent) DO UPDATE SET seq_no = excluded.seq_no",
                (stream, agent, said.last_seq),
            )

        await self._log.store.write(finish)

    async def _request(self, ctx: Context) -> str:
        stream, task_id = ctx.session_id, ctx.task_id
        if not (stream and task_id):
            return ""
        found = await self._log.store.read(
            lambda tx: find_events(
                tx, stream, ["task.submitted"], task_id=task_id, newest_first=True, limit=1
            )
        )
        return str(found[0].payload.get("content", "")) if found else ""


def _storable(text: str, redactor: Redactor) -> str:
    if redactor.redact(text) != text:
        raise InvalidRequest("That holds the value of a secret, so it was not kept. Name the secret instead.")
    return _UNSTORABLE.sub("\ufffd", text)


def _quoted(quotation: str, recalled: dict[MemoryScope, str]) -> list[MemoryScope]:
    """Return the scopes that hold the one line which is quoted."""
    pages = {scope: text.split("\n") for scope, text in recalled.items()}
    lines = [line for page in pages.values() for line in page]
    place = line_of(quotation, lines)
    return [scope for scope, page in pages.items() if place is not None and lines[place] in page]


async def _bounded(store: MemoryStore, work: Awaitable[T]) -> T:
    try:
        async with asyncio.timeout(STORE_TIMEOUT_S):
            return await work
    except AgentEvolverError:
        raise
    except Exception as error:
        raise Unavailable(f"The memory store {store.name} failed: {error!r}") from error


async def _all(work: Sequence[Awaitable[T]]) -> list[T]:
    """Let every store finish before the failure of one is raised."""
    results: list[T] = []
    for outcome in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
        results.append(outcome)
    return results
