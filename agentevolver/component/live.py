"""Which version of a component answers a caller.

The database is the truth. `LiveVersions` keeps an index of every stack, brought up to date by reading only
the moves that it has not seen, so that neither a step nor a call grows slower with the number of components.
"""

from collections.abc import Iterator
from typing import TypeVar

from agentevolver.capability import Context, Kind, NotFound
from agentevolver.config import Config
from agentevolver.event import Event, Log, stream_exists
from agentevolver.model import Message
from agentevolver.store import Transaction, now_ms

from .search import fitting_request
from .server import Components
from .tables.catalogue import (
    SessionState,
    adopt_draft,
    moves_after,
    read_session,
    save_found,
    waiting_entries,
)
from .tables.stacks import latest_generation
from .text import fitting
from .types import CatalogueEntry, EvolutionSettings, Key

K = TypeVar("K")
V = TypeVar("V")

MAX_REMEMBERED = 2048
MAX_FOUND_ACTIONS = 48
MAX_FITTING = 5


class LiveVersions:
    def __init__(self, components: Components, log: Log, config: Config) -> None:
        self._components = components
        self._store = components.store
        self._config = config
        self._generation = 0
        self._stacks: dict[Key, list[CatalogueEntry]] = {}
        self._by_push: dict[int, CatalogueEntry] = {}
        self._used_ms: dict[Key, int] = {}
        self._epoch = 0
        self._sessions: dict[str | None, SessionState] = {}
        self._views: dict[object, list[CatalogueEntry]] = {}
        self._offers: dict[object, tuple[list[CatalogueEntry], int]] = {}
        log.observe(self._on_event)

    async def generation(self) -> int:
        """Return the number that pins a task to the versions that are live now."""
        await self._session(None)
        return self._generation

    async def is_empty(self, ctx: Context) -> bool:
        session = await self._session(ctx.session_id)
        return not (session.drafts or self._stacks or session.any_waiting)

    async def find(self, key: Key, ctx: Context) -> CatalogueEntry | None:
        """Return the version that a call goes to. Raises `NotFound` for a withdrawn component."""
        entry = self._answering(key, await self._session(ctx.session_id), ctx.generation)
        if entry is None and key in self._stacks and self.live(key) is None:
            raise NotFound(f"The {key} was withdrawn, so it can no longer be used.")
        return entry

    async def available(self, kind: Kind | None, ctx: Context) -> list[CatalogueEntry]:
        """Return the answering version of every component of a kind, or of all kinds, by name."""
        return self._all(kind, await self._session(ctx.session_id), ctx.generation)

    async def offered(self, kind: Kind, ctx: Context) -> list[CatalogueEntry]:
        """Return what a prompt lists: drafts, search results, the latest used, and what fits the request."""
        return (await self._offer(kind, ctx))[0]

    async def unlisted(self, kind: Kind, ctx: Context) -> int:
        """Return how many more the caller could use than `offered` lists."""
        return (await self._offer(kind, ctx))[1]

    async def page(
        self, kind: Kind, session_id: str | None, cursor: str | None
    ) -> tuple[list[CatalogueEntry], str | None]:
        entries = self._all(kind, await self._session(session_id), None)
        entries = [entry for entry in entries if entry.key.name >= (cursor or "")]
        count = len(fitting(entries))
        return entries[:count], entries[count].key.name if count < len(entries) else None

    async def keep_listed(self, keys: list[Key], session_id: str | None) -> None:
        """Have the session's prompts list these from now on, since a model can call only what is listed."""

        def write(tx: Transaction) -> None:
            save_found(tx, session_id, keys)
            tx.after_commit(self.forget_sessions)

        await self._components.change(write)

    async def waiting(self, ctx: Context) -> list[CatalogueEntry]:
        """Return the caller's versions that passed and wait for review, unless the session has its own."""
        session = await self._session(ctx.session_id)
        if not session.any_waiting:
            return []
        entries = await self._store.read(lambda tx: waiting_entries(tx, ctx.user.name))
        return [
            each
            for each in entries
            if ctx.rights.allows(each.key.kind, each.key.name)
            and not ((own := self._answering(each.key, session, ctx.generation)) and own.draft)
        ]

    async def adopt(self, keys: list[Key], ctx: Context) -> None:
        """Make drafts of these, and of the tools that they use, as far as they are `waiting`.

        It gives an agent only what proposing the same files would, and never displaces a live version.
        """
        waiting = {each.key: each for each in await self.waiting(ctx)}
        wanted, chosen, session_id = [*keys], [], ctx.session_id
        while wanted:
            entry = waiting.pop(wanted.pop(), None)
            if entry and ctx.rights.allows("tool", f"propose_{entry.key.kind}"):
                chosen.append(entry.digest)
                wanted += [Key("tool", name) for name in entry.uses]

        def write(tx: Transaction) -> None:
            if session_id and stream_exists(tx, session_id):
                for digest in chosen:
                    adopt_draft(tx, session_id, digest, latest_generation(tx))
            tx.after_commit(self.forget_sessions)

        if chosen:
            await self._components.change(write)

    def note_use(self, key: Key) -> None:
        self._used_ms[key] = now_ms()

    def live(self, key: Key) -> CatalogueEntry | None:
        """Return what was live when the database was last read."""
        return next((each for each in reversed(self._stacks.get(key, ())) if each.popped is None), None)

    def predecessor(self, entry: CatalogueEntry) -> CatalogueEntry | None:
        """Return the version that was live when this one was promoted, if it is still on the stack."""
        before = self._at(entry.key, entry.pushed - 1) if entry.pushed else None
        return before if before and before.popped is None else None

    def _answering(self, key: Key, session: SessionState, generation: int | None) -> CatalogueEntry | None:
        """Return the session's draft, or else what was live at the `generation` that a task is pinned to.

        A promotion or rollback between the draft and that generation ends the draft. What has been rolled
        back never answers: the version that is live now takes its place.
        """
        generation = self._generation if generation is None else generation
        live = self.live(key)
        draft = session.drafts.get(key)
        if draft and not self._moved(key, draft.generation, generation):
            return live if draft.void or (live and live.digest == draft.entry.digest) else draft.entry
        pinned = self._at(key, generation)
        return live if pinned and pinned.popped is not None else pinned

    def _at(self, key: Key, generation: int) -> CatalogueEntry | None:
        for entry in reversed(self._stacks.get(key, ())):
            if (entry.pushed or 0) <= generation and (entry.popped is None or entry.popped > generation):
                return entry
        return None

    def _moved(self, key: Key, since: int, until: int) -> bool:
        moves = (
            move for entry in reversed(self._stacks.get(key, ())) for move in (entry.pushed, entry.popped)
        )
        return any(move is not None and since < move <= until for move in moves)

    def _all(self, kind: Kind | None, session: SessionState, generation: int | None) -> list[CatalogueEntry]:
        view = (kind, generation, self._generation, session.stamp)
        if view not in self._views:
            keys = [key for key in self._stacks.keys() | session.drafts.keys() if kind in (None, key.kind)]
            entries = filter(None, (self._answering(key, session, generation) for key in keys))
            _remember(self._views, view, sorted(entries, key=lambda entry: entry.key.id))
        return [*self._views[view]]

    async def _offer(self, kind: Kind, ctx: Context) -> tuple[list[CatalogueEntry], int]:
        session = await self._session(ctx.session_id)
        if not (session.drafts or self._stacks):
            return [], 0
        limit = self._config.section(EvolutionSettings).max_offered
        # Chosen once for a task, since a list that changed at each step would spoil the prompt's cache.
        request = ctx.optional(Message)
        task = (ctx.task_id, ctx.generation, ctx.rights, hash(request and request.text))
        view = (kind, task, self._generation, session.stamp, limit)
        if view not in self._offers:
            usable = [
                each
                for each in self._all(kind, session, ctx.generation)
                if ctx.rights.allows(kind, each.key.name)
            ]
            ranked = sorted(
                usable, key=lambda each: (each.draft, self._used_ms.get(each.key, 0)), reverse=True
            )
            by_key = {each.key: each for each in usable}
            found = [by_key[key] for key in session.found if key in by_key]
            chosen = {*_within(ranked, limit), *_within(found, MAX_FOUND_ACTIONS)}
            if request and len(chosen) < len(usable):
                chosen.update(_within(fitting_request(request.text, usable, MAX_FITTING), MAX_FOUND_ACTIONS))
            listed = [each for each in usable if each.key in chosen]
            _remember(self._offers, view, (listed, len(usable) - len(listed)))
        return self._offers[view]

    async def _session(self, session_id: str | None) -> SessionState:
        """Catch up with the database, and return what the session has of its own."""
        if session := self._sessions.get(session_id):
            return session
        epoch, known = self._epoch, self._generation
        generation, moves, session = await self._store.read(
            lambda tx: (latest_generation(tx), moves_after(tx, known), read_session(tx, session_id))
        )
        if generation > self._generation:
            self._generation = generation
            self._apply(moves)
        # Where no other process writes, every change reaches `_on_event`, which clears this cache.
        if not self._store.shared and epoch == self._epoch:
            _remember(self._sessions, session_id, session)
        return session

    def _apply(self, moves: list[tuple[CatalogueEntry, int]]) -> None:
        for entry, used_ms in moves:
            held = self._by_push.setdefault(entry.pushed or 0, entry)
            if held is entry:
                self._stacks.setdefault(entry.key, []).append(entry)
            held.popped = entry.popped
            self._used_ms[entry.key] = used_ms

    def _on_event(self, event: Event) -> None:
        if event.type.startswith("extension."):
            self.forget_sessions()

    def forget_sessions(self) -> None:
        """Call this after a change to a session's drafts or finds that no event announces."""
        self._epoch += 1
        self._sessions.clear()


def _within(entries: list[CatalogueEntry], room: int) -> Iterator[Key]:
    """Yield the first entries until there is no room left. An environment takes a place for each action."""
    for entry in entries:
        if room <= 0:
            return
        room -= len(entry.interface) if entry.key.kind == "environment" else 1
        yield entry.key


def _remember(cache: dict[K, V], key: K, value: V) -> None:
    cache[key] = value
    if len(cache) > MAX_REMEMBERED:
        del cache[next(iter(cache))]
