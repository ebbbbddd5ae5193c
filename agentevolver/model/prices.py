"""What a reply cost, by the table that ships with genai-prices. Nothing is fetched."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING

from .settings import Price
from .types import Usage

if TYPE_CHECKING:
    from genai_prices.types import TieredPrices

_RATES = {name: f"{name}_mtok" for name in Price.model_fields} | {"thousand_requests": "requests_kcount"}


class Prices:
    """One model's entry. Making one imports the table, so do it off the event loop."""

    def __init__(self, provider_id: str | None, name: str) -> None:
        self.context_window: int | None = None
        self._entry = None
        if provider_id is None:
            return
        import genai_prices

        # Gemini lists its models with this prefix, and takes a name with or without it.
        for candidate in _with_predecessors(name.removeprefix("models/")):
            with suppress(LookupError):
                found = genai_prices.calc_price(genai_prices.Usage(), candidate, provider_id=provider_id)
                self._entry, self.context_window = found.model, found.model.context_window
                break

    def add_cost(self, usage: Usage) -> Usage:
        """Return the usage with its cost, unless the provider stated one or the model is unknown."""
        contradictory = usage.cache_read_tokens + usage.cache_write_tokens > usage.input_tokens
        if self._entry is None or usage.cost_usd is not None or contradictory:
            return usage
        listed = vars(self._entry.get_prices(datetime.now(UTC)))
        # Only the rates: the library's own sum checks its whole registry each time, a twelfth of a step.
        rates = {
            name: _rate(listed[key], usage.input_tokens)
            for name, key in _RATES.items()
            if listed.get(key) is not None
        }
        fee_usd = rates.pop("thousand_requests", 0) / 1000
        cost_usd = Price(**{"input": 0, "output": 0} | rates).cost_usd(usage) + fee_usd
        return usage.model_copy(update={"cost_usd": cost_usd})


def _rate(price: "Decimal | TieredPrices", input_tokens: int) -> float:
    """Return the rate for a request of this size. A tier that it passes applies to all its tokens."""
    if isinstance(price, Decimal):
        return float(price)
    return float(
        next((tier.price for tier in reversed(price.tiers) if input_tokens > tier.start), price.base)
    )


def _with_predecessors(name: str) -> list[str]:
    """Return the name, then those of its earlier minor versions, newest first.

    The table lags behind releases, and an estimate lets a budget work where no price would not.
    """
    parts = re.fullmatch(r"(.*-\d+[-.])(\d)(-[a-z]+)?", name)
    if parts is None:
        return [name]
    return [f"{parts[1]}{minor}{parts[3] or ''}" for minor in range(int(parts[2]), -1, -1)]
