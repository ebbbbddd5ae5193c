"""A component's flag: raising it for a case, and what becomes of it when the live version moves."""

from agentevolver.event import Log, timestamp
from agentevolver.store import Transaction, now_ms

from .events import ExtensionFlagged, announce
from .tables.cases import recorded_crashes
from .tables.stacks import read_stack
from .tables.verifications import latest_verification
from .tables.versions import read_component, set_flag
from .text import counted
from .types import Key, VersionRef
from .views import ComponentFlag


def flag_failed_cases(log: Log, tx: Transaction, version: VersionRef, failures: int) -> None:
    """Flag a version, if it is still live, for failing an operator's cases. Every user reads the reason."""
    stack = read_stack(tx, version.key)
    if not failures or not stack or stack[-1].digest != version.digest:
        return
    reason = f"It fails {counted(failures, 'held-out case')}."
    announce(log, tx, ExtensionFlagged(**version.ref, reason=reason, recorded_call=None))
    earlier = read_component(tx, version.key).flag
    # No version goes live without passing the cases, so a crash's flag is the one that must last.
    if earlier is None or earlier.cause == "case":
        flag = ComponentFlag(
            **version.ref, cause="case", reason=reason, recorded_call=None, at=timestamp(now_ms())
        )
        set_flag(tx, version.key, flag)


def move_flag(log: Log, tx: Transaction, key: Key, *, promoted: bool) -> None:
    """Clear the flag after a move, unless the version that is live now may crash in a known way."""
    earlier, stack = read_component(tx, key).flag, read_stack(tx, key)
    set_flag(tx, key, None)
    if not stack or (promoted and (earlier is None or earlier.cause == "case")):
        return
    live, crashes = stack[-1], recorded_crashes(tx, key)
    latest = latest_verification(tx, live.digest)
    statuses = latest.statuses if latest else {}
    known = [call for call, by in crashes.items() if by == live.digest or statuses.get(call) == "unfixed"]
    if known:
        reason, call = f"It still crashes on {counted(len(known), 'recorded call')}.", known[0]
    elif promoted and earlier and statuses.get(earlier.recorded_call or "") != "fixed":
        reason = "An earlier version's crash could not be replayed, so nothing shows that it is fixed."
        call = earlier.recorded_call or ""
    else:
        return
    flag = ComponentFlag(
        version=live.version,
        digest=live.digest,
        reason=reason,
        recorded_call=call or None,
        at=timestamp(now_ms()),
    )
    set_flag(tx, key, flag)
    announce(log, tx, ExtensionFlagged(kind=key.kind, name=key.name, **flag.model_dump()))
