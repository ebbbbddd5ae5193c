"""Which secrets a schedule needs, and opening the sealed ones that its row holds."""

from agentevolver.capability import Unavailable
from agentevolver.settings import SEALING_KEY, Sealer

from .signatures import new_secret
from .types import Definition, Schedule

LOST = (
    f"This schedule's secret cannot be read, because {SEALING_KEY} is missing or has changed. "
    "Put that key back, or save the schedule again to get a new secret."
)


def opened(sealer: Sealer, sealed: str | None) -> str:
    if not (secret := sealed and sealer.open(sealed)):
        raise Unavailable(LOST)
    return secret


def make_missing(
    sealer: Sealer, definition: Definition, before: Schedule | None, given: dict[str, str]
) -> dict[str, str]:
    """Return a new secret for each that the definition needs, unless it is given or can still be read."""
    earlier = _needed(before.definition) if before else set()
    kept = {name for name in earlier if sealer.open(getattr(before, name))}
    return {name: new_secret() for name in _needed(definition) - kept - given.keys()}


def _needed(definition: Definition) -> set[str]:
    used = {"secret": definition.webhook, "delivery_secret": definition.delivery and definition.delivery.url}
    return {name for name, is_used in used.items() if is_used}
