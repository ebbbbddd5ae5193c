"""What a reply cost, by the table that ships with genai-prices. Nothing is fetched."""

from .types import Usage


class Prices:
    """One model's entry. Making one imports the table, so do it off the event loop."""

    def __init__(self, provider_id: str | None, name: str) -> None:
        self.context_window: int | None = None
        self._entry = None
        if provider_id is None:
            return
        from genai_prices.data_snapshot import get_snapshot

        try:
            self._entry = get_snapshot().find_provider_model(name, None, provider_id, None)
        except LookupError:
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
