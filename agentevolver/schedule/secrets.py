"""Which secrets a schedule needs, and opening the sealed ones that its row holds."""

from urllib.parse import urlsplit

from agentevolver.capability import Unavailable
from agentevolver.config import REDACTED
from agentevolver.settings import SEALING_KEY, Sealer

from .signatures import new_secret
from .types import Definition, Delivery, Schedule

LOST = (
    f"This schedule's secret cannot be read, because {SEALING_KEY} is missing or has changed. "
    "Put that key back, or save the schedule again to get a new secret."
)
LOST_URL = (
    f"The address to deliver to cannot be read, because {SEALING_KEY} is missing or has changed. "
    "Put that key back, or give the schedule its address again."
)
_MAX_HOST_CHARS = 300


def opened(sealer: Sealer, sealed: str | None, if_lost: str = LOST) -> str:
    if not (secret := sealed and sealer.open(sealed)):
        raise Unavailable(if_lost)
    return secret


def make_missing(
    sealer: Sealer, definition: Definition, before: Schedule | None, given: dict[str, str]
) -> dict[str, str]:
    """Return a new secret for each that the definition needs, unless it is given or can still be read."""
    earlier = _needed(before.definition) if before else set()
    kept = {name for name in earlier if sealer.open(getattr(before, name))}
    return {name: new_secret() for name in _needed(definition) - kept - given.keys()}


async def seal_url(
    sealer: Sealer, definition: Definition, before: Schedule | None
) -> tuple[Definition, str | None]:
    """Return the definition with only the host of its delivery's address, and the whole address sealed."""
    if (delivery := definition.delivery) is None or delivery.url is None:
        return definition, None
    parts = urlsplit(delivery.url)
    if not (parts.path.strip("/") or parts.query or parts.fragment):
        return definition, None
    shown = f"{parts.scheme}://{parts.netloc[:_MAX_HOST_CHARS]}/{REDACTED}"
    masked = _with_url(definition, delivery, shown)
    if before and before.delivery_url and delivery.url in (shown, sealer.open(before.delivery_url)):
        return masked, before.delivery_url
    return masked, await sealer.seal(delivery.url)


def with_whole_url(sealer: Sealer, definition: Definition, before: Schedule) -> Definition:
    """Return the definition with the address that is sealed in `before`, if it still delivers there."""
    delivery, earlier = definition.delivery, before.definition.delivery
    if before.delivery_url and delivery and earlier and delivery.url == earlier.url:
        return _with_url(definition, delivery, opened(sealer, before.delivery_url, LOST_URL))
    return definition


def _with_url(definition: Definition, delivery: Delivery, url: str) -> Definition:
    return definition.model_copy(update={"delivery": delivery.model_copy(update={"url": url})})


def _needed(definition: Definition) -> set[str]:
    used = {"secret": definition.webhook, "delivery_secret": definition.delivery and definition.delivery.url}
    return {name for name, is_used in used.items() if is_used}
