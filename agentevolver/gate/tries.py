"""How often authors may run the cases that they cannot see."""

from typing import NamedTuple

from agentevolver.component import EvolutionSettings, Key, read_component, set_tries
from agentevolver.store import Transaction, now_ms

DAY_MS = 86_400_000


class Tries(NamedTuple):
    """How many runs of a component's secret cases are left today."""

    own: int
    """For one author, within `total`."""
    total: int


def tries_left(tx: Transaction, key: Key, author: str, settings: EvolutionSettings) -> Tries:
    tries = _recent_tries(tx, key)
    total = max(0, max(settings.total_tries_per_day, settings.tries_per_day) - len(tries))
    own = settings.tries_per_day - sum(name in (author, None) for _, name in tries)
    return Tries(max(0, min(own, total)), total)


def spend_try(tx: Transaction, key: Key, author: str, settings: EvolutionSettings) -> str | None:
    """Take one of an author's tries, or say why there is none."""
    left = tries_left(tx, key, author, settings)
    if not left.own:
        per_day = settings.tries_per_day
        limit = f"The limit of {per_day} tries" if left.total else "The limit for all authors' tries"
        return (
            f"{limit} a day at this component's secret cases has been reached. "
            "Wait, or ask an operator to reset it."
        )
    set_tries(tx, key, [*_recent_tries(tx, key), (now_ms(), author)])
    return None


def _recent_tries(tx: Transaction, key: Key) -> list[tuple[int, str | None]]:
    tries = read_component(tx, key).tries
    return [(time_ms, name) for time_ms, name in tries if time_ms > now_ms() - DAY_MS]
