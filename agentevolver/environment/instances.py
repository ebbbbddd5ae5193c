"""The environments that a runtime's sessions have open."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_json

from agentevolver.capability import Catalogue, Conflict, Context, NotFound, Rank, Response, Unavailable
from agentevolver.event import Journal
from agentevolver.tool import ToolCompleted

from .server import environment_manager
from .spec import EnvironmentSpec, Instance, TrustedEnvironments
from .types import STATE

MAX_INSTANCES = 128
IDLE_S = 3600.0
REVIEW_S = 2.0
"""How soon an idle instance ends once its version no longer answers, whichever node rolled that back."""
CLOSE_TIMEOUT_S = 30.0

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class _Slot:
    """Where one session keeps one environment."""

    spec: EnvironmentSpec
    viewpoint: Context
    """Enough of the last caller's context to ask which version would answer them now."""
    instance: Instance | None = None
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    callers: int = 0
    used_at: float = 0.0


class Environments:
    """Opens an instance at a session's first action, and closes it with the session."""

    def __init__(self, *, max_instances: int = MAX_INSTANCES, idle_s: float = IDLE_S) -> None:
        self.catalogue = Catalogue[EnvironmentSpec]("environment")
        self.catalogue.add(TrustedEnvironments(environment_manager), Rank.INSTALLED)
        self._max_instances = max_instances
        self._idle_s = idle_s
        self._slots: dict[tuple[str, str], _Slot] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._reaper: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self._reaper = asyncio.create_task(self._reap())

    async def close(self) -> None:
        if self._reaper:
            self._reaper.cancel()
            await asyncio.wait([self._reaper])
        await self._drop(list(self._slots))
        await asyncio.gather(*self._closing)

    def holds(self, session_id: str) -> bool:
        return any(owner == session_id for owner, _ in self._slots)

    async def release(self, session_id: str) -> None:
        """Close a session's instances."""
        await self._drop([key for key in self._slots if key[0] == session_id])

    def dismiss(self, digest: str) -> None:
        """Begin to close every instance of an evolved version. An action that is running finishes first."""
        for key in [key for key, slot in self._slots.items() if slot.spec.digest == digest]:
            if not (slot := self._slots.pop(key)).callers:
                self._empty_slot(slot)

    async def act(
        self, spec: EnvironmentSpec, action: str, arguments: dict[str, Any], ctx: Context
    ) -> Response:
        """Take an action in the session's instance. Without a session, the instance lasts for this call."""
        slot = _Slot(spec, Context(ctx.workspace, ctx.session_id, ctx.user, generation=ctx.generation))
        if ctx.session_id:
            slot = self._keep((ctx.session_id, spec.name), slot)
        queued = slot.callers > 0
        slot.callers += 1
        try:
            async with slot.turn:
                if queued and not await self._answers(spec, ctx):
                    raise Conflict(f"{spec.name} changed version while this action waited. Call it again.")
                same = slot.spec is spec or (spec.digest is not None and slot.spec.digest == spec.digest)
                if slot.instance and not (same and slot.instance.alive):
                    await self._empty_slot(slot)
                lost = False
                if slot.instance is None:
                    lost = await _was_used(spec, ctx)
                    slot.spec, slot.instance = spec, await spec.open(ctx)
                response = await slot.instance.act(action, arguments, ctx)
                return _with_notice(response, spec.name) if lost else response
        finally:
            slot.callers -= 1
            slot.used_at = time.monotonic()
            if self._slots.get((ctx.session_id or "", spec.name)) is not slot:
                await self._empty_slot(slot)

    def _keep(self, key: tuple[str, str], fresh: _Slot) -> _Slot:
        if key not in self._slots and len(self._slots) >= self._max_instances:
            idle = [other for other, slot in self._slots.items() if not slot.callers]
            if not idle:
                raise Unavailable(f"{self._max_instances} environments are busy. Try again later.")
            self._empty_slot(self._slots.pop(min(idle, key=lambda other: self._slots[other].used_at)))
        slot = self._slots.setdefault(key, fresh)
        slot.viewpoint = fresh.viewpoint
        return slot

    async def _drop(self, keys: list[tuple[str, str]]) -> None:
        await asyncio.gather(*(self._empty_slot(self._slots.pop(key)) for key in keys))

    def _empty_slot(self, slot: _Slot) -> "asyncio.Future[None]":
        """Begin to close the slot's instance, in a task that goes on if the caller is cancelled."""
        task = asyncio.create_task(_close(slot.spec.name, slot.instance))
        slot.instance = None
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)
        return asyncio.shield(task)

    async def _reap(self) -> None:
        while True:
            await asyncio.sleep(min(self._idle_s / 10, REVIEW_S))
            for key, slot in tuple(self._slots.items()):
                with suppress(Unavailable):  # The database is down, and nothing can be called meanwhile.
                    if await self._should_close(slot) and self._slots.get(key) is slot:
                        self._empty_slot(self._slots.pop(key))

    async def _should_close(self, slot: _Slot) -> bool:
        used_at = slot.used_at
        if time.monotonic() - used_at < self._idle_s and await self._answers(slot.spec, slot.viewpoint):
            return False
        return not slot.callers and slot.used_at == used_at

    async def _answers(self, spec: EnvironmentSpec, ctx: Context) -> bool:
        """Say whether a call would still go to this version."""
        if spec.digest is None:
            return True
        with suppress(NotFound):
            current = await self.catalogue.find(spec.name, ctx)
            return current is not None and current.digest == spec.digest
        return False


async def _was_used(spec: EnvironmentSpec, ctx: Context) -> bool:
    """Whether the session's log has actions whose effects a new instance will lack."""
    journal = ctx.optional(Journal)
    # The built-in Python session fails loudly on a missing variable, and says why.
    if journal is None or ctx.session_id is None or spec.source == "builtin":
        return False
    names = {f"{spec.name}_{action.name}" for action in spec.actions if action.name != STATE}
    await journal.flush()
    events = await journal.log.read(journal.stream, skip=("message.delta", "message.completed"))
    results = (each.payload for each in events if each.type == ToolCompleted.type)
    return any(result["name"] in names and result["success"] for result in results)


def _with_notice(response: Response, name: str) -> Response:
    shown = response.message or to_json(response.data, fallback=repr).decode()
    notice = f"[{name} started afresh before this action. What earlier actions left in it is gone.]"
    return response.model_copy(update={"message": f"{shown}\n{notice}"})


async def _close(name: str, instance: Instance | None) -> None:
    try:
        if instance:
            await asyncio.wait_for(instance.close(), CLOSE_TIMEOUT_S)
    except Exception:
        logger.exception("The environment %s did not close", name)
