"""What a crash of a live version leads to."""

from agentevolver.event import Log, timestamp
from agentevolver.store import Transaction, now_ms

from .events import ExtensionFlagged, announce
from .promotion import Promotions
from .server import Components
from .tables.calls import Recording, keep_recording, save_recording
from .tables.stacks import read_stack
from .tables.usage import RECENT_CALLS, calls_since_promotion, recent_crashes
from .tables.versions import read_component, set_flag
from .types import CatalogueEntry
from .usage import UsageMeter
from .views import ComponentFlag

PROBATION_CALLS = 50
MIN_CRASHES = 3
MIN_SESSIONS = 2


class Probation:
    """Rolls back or flags a version that crashes. A `reason` stays in the history, so it quotes no call."""

    def __init__(self, components: Components, log: Log, promotions: Promotions, meter: UsageMeter) -> None:
        self._components = components
        self._log = log
        self._promotions = promotions
        self._meter = meter

    async def covers(self, entry: CatalogueEntry) -> bool:
        """Whether the call just noted was one of the version's first since it went live."""
        await self._meter.flush()
        calls = await self._components.store.read(lambda tx: calls_since_promotion(tx, entry.pushed))
        return calls is not None and calls <= PROBATION_CALLS

    async def roll_back(self, entry: CatalogueEntry, reason: str, recording: Recording | None) -> bool:
        """Roll back a version that fails where its predecessor does not. Return whether it is gone."""

        def write(tx: Transaction) -> bool:
            stack = read_stack(tx, entry.key)
            if len(stack) > 1 and stack[-1].pushed == entry.pushed:
                call = save_recording(tx, recording) if recording else None
                self._promotions.pop(tx, entry.key, stack, len(stack) - 1, None, reason, call)
                return True
            return all(stacked.pushed != entry.pushed for stacked in stack)

        return await self._components.change(write)

    async def roll_back_or_flag(
        self, entry: CatalogueEntry, crash: str, recorded_call: str | None, *, has_effects: bool
    ) -> None:
        """Act on a crash that could not be tried on the predecessor: roll back if it recurs, or flag."""
        await self._meter.flush()

        def write(tx: Transaction) -> None:
            stack = read_stack(tx, entry.key)
            if not stack or stack[-1].pushed != entry.pushed:
                return
            calls, crashes = stack[-1].calls, recent_crashes(tx, stack[-1].pushed)
            recurs = len(crashes) >= MIN_CRASHES and len(set(crashes)) >= MIN_SESSIONS
            if has_effects and recurs and len(stack) > 1 and calls <= PROBATION_CALLS:
                reason = f"It crashed in {len(crashes)} of its last {min(calls, RECENT_CALLS)} calls."
                keep_recording(tx, recorded_call)
                self._promotions.pop(tx, entry.key, stack, len(stack) - 1, None, reason, recorded_call)
            else:
                self._flag(tx, entry, f"It crashed with {crash}.", recorded_call)

        await self._components.change(write)

    def _flag(self, tx: Transaction, entry: CatalogueEntry, reason: str, recorded_call: str | None) -> None:
        key, at = entry.key, timestamp(now_ms())
        flag = ComponentFlag(
            version=entry.version, digest=entry.digest, reason=reason, recorded_call=recorded_call, at=at
        )
        if read_component(tx, key).flag is None:
            announce(self._log, tx, ExtensionFlagged(kind=key.kind, name=key.name, **flag.model_dump()))
        set_flag(tx, key, flag)
