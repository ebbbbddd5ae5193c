"""What a reply cost, by the table that ships with genai-prices. Nothing is fetched."""

import re
from contextlib import suppress

from .types import Usage


class Prices:
    """One model's entry. Making one imports the table, so do it off the event loop."""

    def __init__(self, provider_id: str | None, name: str) -> None:
        self.context_window: int | None = None
        self._entry = None
        if provider_id is None:
            return
        from genai_prices.data_snapshot import get_snapshot

        for candidate in _with_predecessors(name):
            with suppress(LookupError):
                self._entry = get_snapshot().find_provider_model(candidate, None, provider_id, None)
                break
        if self._entry is None:
            return
        self.context_window = self._entry[1].context_window
        self.add_cost(Usage())  # The first calculation loads more tables.

    def add_cost(self, usage: Usage) -> Usage:
        """Return the usage with its cost, unless the provider stated one or the model is unknown."""
        if self._entry is None or usage.cost_usd is not None:
            return usage
        import genai_prices

        provider, model = self._entry
        counts = genai_prices.Usage(**usage.model_dump(exclude={"cost_usd"}))
        try:
            cost = model.calc_price(counts, provider).total_price
        except ValueError:  # The server's counts contradict each other.
            return usage
        return usage.model_copy(update={"cost_usd": float(cost)})


def _with_predecessors(name: str) -> list[str]:
    """Return the name, then those of its earlier minor versions, newest first.

    The table lags behind releases, and an estimate lets a budget work where no price would not.
    """
    parts = re.fullmatch(r"(.*-\d+[-.])(\d)(-[a-z]+)?", name)
    if parts is None:
        return [name]
    return [f"{parts[1]}{minor}{parts[3] or ''}" for minor in range(int(parts[2]), -1, -1)]
