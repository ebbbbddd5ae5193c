"""What a crash of a live version leads to."""

import json

from agentevolver.event import Log, timestamp
from agentevolver.store import Transaction, now_ms

from . import recordings
from .events import ExtensionFlagged, announce
from .ledger import Ledger, component_row
from .meter import RECENT_CALLS, Meter
from .recordings import Recording
from .shelf import Entry
from .stack import Stacks, rungs
from .views import ComponentFlag

PROBATION_CALLS = 50
MIN_CRASHES = 3
MIN_SESSIONS = 2


class Probation:
    """A `reason` goes in the history for good, so it never quotes a call."""

    def __init__(self, ledger: Ledger, log: Log, stacks: Stacks, meter: Meter) -> None:
        self._ledger = ledger
        self._log = log
        self._stacks = stacks
        self._meter = meter

    async def covers(self, entry: Entry) -> bool:
        """Whether the call just noted was one of the version's first since it went live."""
        await self._meter.flush()
        row = await self._ledger.store.one("SELECT calls FROM stack WHERE pushed = ?", (entry.pushed,))
        return row is not None and row["calls"] <= PROBATION_CALLS

    async def convict(self, entry: Entry, reason: str, recording: Recording | None) -> bool:
        """Roll back a version that fails where its predecessor does not. Return whether it is gone."""

        def write(tx: Transaction) -> bool:
            stack = rungs(tx, entry.key)
            if len(stack) > 1 and stack[-1].pushed == entry.pushed:
                call = recordings.save(tx, recording) if recording else None
                self._stacks.pop(tx, entry.key, stack, len(stack) - 1, None, reason, call)
                return True
            return all(rung.pushed != entry.pushed for rung in stack)

        return await self._ledger.change(write)

    async def weigh(self, entry: Entry, crash: str, recorded_call: str | None, *, has_effects: bool) -> None:
        """Act on a crash that could not be tried on the predecessor: roll back for a run of them, or flag."""
        await self._meter.flush()

        def write(tx: Transaction) -> None:
            stack = rungs(tx, entry.key)
            if not stack or stack[-1].pushed != entry.pushed:
                return
            (row,) = tx.all("SELECT calls, recent FROM stack WHERE pushed = ?", (entry.pushed,))
            crashes = [stream for stream in json.loads(row["recent"]) if stream]
            is_a_run = len(crashes) >= MIN_CRASHES and len(set(crashes)) >= MIN_SESSIONS
            if has_effects and is_a_run and len(stack) > 1 and row["calls"] <= PROBATION_CALLS:
                reason = f"It crashed in {len(crashes)} of its last {min(row['calls'], RECENT_CALLS)} calls."
                tx.execute("UPDATE recorded_calls SET kept = 1 WHERE id = ?", (recorded_call,))
                self._stacks.pop(tx, entry.key, stack, len(stack) - 1, None, reason, recorded_call)
            else:
                self._flag(tx, entry, f"It crashed with {crash}.", recorded_call)

        await self._ledger.change(write)

    def _flag(self, tx: Transaction, entry: Entry, reason: str, recorded_call: str | None) -> None:
        key, at = entry.key, timestamp(now_ms())
        flag = ComponentFlag(
            version=entry.version, digest=entry.digest, reason=reason, recorded_call=recorded_call, at=at
        )
        if component_row(tx, key)["flag"] is None:
            announce(self._log, tx, ExtensionFlagged(kind=key.kind, name=key.name, **flag.model_dump()))
        tx.execute("UPDATE components SET flag = ? WHERE id = ?", (flag.model_dump_json(), key.id))
