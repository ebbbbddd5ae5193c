"""Which version of a component answers a caller.

The database is the truth. The shelf keeps an index of every stack, brought up to date by reading only the
moves that it has not seen, so that neither a step nor a call grows slower with the number of components.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from agentevolver.capability import Context, Kind, NotFound
from agentevolver.config import Config
from agentevolver.event import Event, Log, stream_exists
from agentevolver.store import Row, Transaction, now_ms

from . import stack
from .canonical import fitting
from .ledger import Ledger, version_outline
from .types import Contract, EvolutionSettings, Json, Key

K = TypeVar("K")
V = TypeVar("V")

MAX_REMEMBERED = 2048
MAX_FOUND = 12
MAX_FOUND_ACTIONS = 48


@dataclass(slots=True, eq=False)
class Entry:
    """One version, as far as a catalogue needs it. `Ledger.version` has its files."""

    key: Key
    version: int
    digest: str
    description: str
    interface: Json
    mutates: bool
    """Whether it may change anything, in the workspace or over the network."""
    network: bool
    effect_free: bool
    pushed: int | None = None
    """The generation at which it went live. A draft has none."""
    popped: int | None = None

    @property
    def draft(self) -> bool:
        return self.pushed is None


class _Draft(NamedTuple):
    entry: Entry
    generation: int
    void: bool
    """Its version was rolled back or rejected, or the component is locked."""
    verification: int
    """Its cases give the types of unannotated arguments, so the digest alone does not settle the entry."""


@dataclass(frozen=True, slots=True)
class _Desk:
    """What one session has of its own."""

    drafts: dict[Key, _Draft] = field(default_factory=dict)
    found: tuple[Key, ...] = ()

    @property
    def stamp(self) -> object:
        return tuple(
            (each.verification, each.generation, each.void) for each in self.drafts.values()
        ), self.found


class Shelf:
    def __init__(self, ledger: Ledger, log: Log, config: Config) -> None:
        self._ledger = ledger
        self._store = ledger.store
        self._config = config
        self._generation = 0
        self._stacks: dict[Key, list[Entry]] = {}
        self._by_push: dict[int, Entry] = {}
        self._used_ms: dict[Key, int] = {}
        self._epoch = 0
        self._desks: dict[str | None, _Desk] = {}
        self._views: dict[object, list[Entry]] = {}
        self._offers: dict[object, tuple[list[Entry], int]] = {}
        log.observe(self._notice)

    async def generation(self) -> int:
        await self._desk(None)
        return self._generation

    async def is_empty(self, ctx: Context) -> bool:
        desk = await self._desk(ctx.session_id)
        return not (desk.drafts or self._stacks)

    async def find(self, key: Key, ctx: Context) -> Entry | None:
        """Return the version that a call goes to. Raises `NotFound` for a withdrawn component."""
        entry = self._answering(key, await self._desk(ctx.session_id), ctx.generation)
        if entry is None and key in self._stacks and self.live(key) is None:
            raise NotFound(f"The {key} was withdrawn, so it can no longer be used.")
        return entry

    async def available(self, kind: Kind | None, ctx: Context) -> list[Entry]:
        """Return the answering version of every component of a kind, or of all kinds, by name."""
        return self._all(kind, await self._desk(ctx.session_id), ctx.generation)

    async def offered(self, kind: Kind, ctx: Context) -> list[Entry]:
        """Return those that a prompt lists: drafts, what the session has found, and the latest used."""
        return (await self._offer(kind, ctx))[0]

    async def unlisted(self, kind: Kind, ctx: Context) -> int:
        """Return how many more the caller could use than `offered` lists."""
        return (await self._offer(kind, ctx))[1]

    async def page(
        self, kind: Kind, session_id: str | None, cursor: str | None
    ) -> tuple[list[Entry], str | None]:
        entries = self._all(kind, await self._desk(session_id), None)
        entries = [entry for entry in entries if entry.key.name >= (cursor or "")]
        count = len(fitting(entries))
        return entries[:count], entries[count].key.name if count < len(entries) else None

    async def keep_at_hand(self, keys: list[Key], session_id: str | None) -> None:
        """Have the session's prompts list these from now on, since a model can call only what is listed."""

        def write(tx: Transaction) -> None:
            for key in keys if stream_exists(tx, session_id) else ():
                tx.execute(
                    "INSERT INTO found_components (stream, component, found_ms) VALUES (?, ?, ?) "
                    "ON CONFLICT (stream, component) DO UPDATE SET found_ms = excluded.found_ms",
                    (session_id, key.id, now_ms()),
                )
            tx.after_commit(self.forget_desks)

        await self._ledger.change(write)

    def note_use(self, key: Key) -> None:
        self._used_ms[key] = now_ms()

    def live(self, key: Key) -> Entry | None:
        """Return what was live when the shelf last looked."""
        return next((each for each in reversed(self._stacks.get(key, ())) if each.popped is None), None)

    def predecessor(self, entry: Entry) -> Entry | None:
        """Return the version that was live when this one was promoted, if it is still on the stack."""
        before = self._at(entry.key, entry.pushed - 1) if entry.pushed else None
        return before if before and before.popped is None else None

    def _answering(self, key: Key, desk: _Desk, generation: int | None) -> Entry | None:
        generation = self._generation if generation is None else generation
        live = self.live(key)
        draft = desk.drafts.get(key)
        if draft and not self._moved(key, draft.generation, generation):
            return live if draft.void or (live and live.digest == draft.entry.digest) else draft.entry
        pinned = self._at(key, generation)
        return live if pinned and pinned.popped is not None else pinned

    def _at(self, key: Key, generation: int) -> Entry | None:
        for entry in reversed(self._stacks.get(key, ())):
            if (entry.pushed or 0) <= generation and (entry.popped is None or entry.popped > generation):
                return entry
        return None

    def _moved(self, key: Key, since: int, until: int) -> bool:
        moves = (
            move for entry in reversed(self._stacks.get(key, ())) for move in (entry.pushed, entry.popped)
        )
        return any(move is not None and since < move <= until for move in moves)

    def _all(self, kind: Kind | None, desk: _Desk, generation: int | None) -> list[Entry]:
        view = (kind, generation, self._generation, desk.stamp)
        if view not in self._views:
            keys = [key for key in self._stacks.keys() | desk.drafts.keys() if kind in (None, key.kind)]
            entries = filter(None, (self._answering(key, desk, generation) for key in keys))
            _remember(self._views, view, sorted(entries, key=lambda entry: entry.key.id))
        return [*self._views[view]]

    async def _offer(self, kind: Kind, ctx: Context) -> tuple[list[Entry], int]:
        desk = await self._desk(ctx.session_id)
        if not (desk.drafts or self._stacks):
            return [], 0
        limit = self._config.section(EvolutionSettings).max_offered
        # Chosen once for a task, since a list that changed at each step would spoil the prompt's cache.
        view = (kind, ctx.task_id, ctx.generation, ctx.rights, self._generation, desk.stamp, limit)
        if view not in self._offers:
            usable = [
                each
                for each in self._all(kind, desk, ctx.generation)
                if ctx.rights.allows(kind, each.key.name)
            ]
            ranked = sorted(
                usable, key=lambda each: (each.draft, self._used_ms.get(each.key, 0)), reverse=True
            )
            by_key = {each.key: each for each in usable}
            found = [by_key[key] for key in desk.found if key in by_key]
            chosen = {*_within(ranked, limit), *_within(found, MAX_FOUND_ACTIONS)}
            listed = [each for each in usable if each.key in chosen]
            _remember(self._offers, view, (listed, len(usable) - len(listed)))
        return self._offers[view]

    async def _desk(self, session_id: str | None) -> _Desk:
        """Catch up with the database, and return what the session has of its own."""
        if desk := self._desks.get(session_id):
            return desk
        epoch, known = self._epoch, self._generation
        generation, moves, desk = await self._store.read(
            lambda tx: (stack.generation(tx), _moves_after(tx, known), _read_desk(tx, session_id))
        )
        if generation > self._generation:
            self._generation = generation
            self._apply(moves)
        # Where no other process writes, every change passes `_notice`, and until then this stays true.
        if not self._store.shared and epoch == self._epoch:
            _remember(self._desks, session_id, desk)
        return desk

    def _apply(self, moves: list[tuple[Entry, int]]) -> None:
        for entry, used_ms in moves:
            held = self._by_push.setdefault(entry.pushed or 0, entry)
            if held is entry:
                self._stacks.setdefault(entry.key, []).append(entry)
            held.popped = entry.popped
            self._used_ms[entry.key] = used_ms

    def _notice(self, event: Event) -> None:
        if event.type.startswith("extension."):
            self.forget_desks()

    def forget_desks(self) -> None:
        """Call this after a change to a session's drafts or finds that no event announces."""
        self._epoch += 1
        self._desks.clear()


def _within(entries: list[Entry], room: int) -> Iterator[Key]:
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


def _moves_after(tx: Transaction, generation: int) -> list[tuple[Entry, int]]:
    rows = tx.all(
        "SELECT versions.record, contract, pushed, popped, used_ms FROM stack JOIN versions USING (digest) "
        "JOIN verifications ON verifications.id = stack.verification "
        "JOIN components ON components.id = stack.component WHERE pushed > ? OR popped > ?",
        (generation, generation),
    )
    rows.sort(key=lambda row: row["pushed"])
    return [(_entry(row, row["pushed"], row["popped"]), row["used_ms"]) for row in rows]


def _read_desk(tx: Transaction, session_id: str | None) -> _Desk:
    if session_id is None:
        return _Desk()
    rows = tx.all(
        "SELECT versions.record, contract, generation, void, locked, drafts.verification FROM drafts "
        "JOIN components ON components.id = drafts.component "
        "JOIN verifications ON verifications.id = drafts.verification JOIN versions USING (digest) "
        "WHERE stream = ? ORDER BY drafts.component",
        (session_id,),
    )
    found = tx.all(
        "SELECT component FROM found_components WHERE stream = ? ORDER BY found_ms DESC, component LIMIT ?",
        (session_id, MAX_FOUND),
    )
    drafts = [
        _Draft(_entry(row), row["generation"], bool(row["void"] or row["locked"]), row["verification"])
        for row in rows
    ]
    return _Desk(
        {each.entry.key: each for each in drafts}, tuple(Key.parse(row["component"]) for row in found)
    )


def _entry(row: Row, pushed: int | None = None, popped: int | None = None) -> Entry:
    version, contract = version_outline(row), Contract.model_validate_json(row["contract"])
    named = (version.key, version.version, version.digest)
    network = version.grants.network
    effects = (version.mutates is not False or network, network, version.effect_free)
    return Entry(*named, contract.description, contract.interface, *effects, pushed, popped)
