"""What this module's commands answer. Clients import it, so it imports only data."""

from agentevolver.protocol import Result

from .types import Spent


class UsageShare(Spent):
    name: str
    """Empty where it does not apply, or an earlier release did not record it."""


class UsageInPeriod(Spent):
    start: str


class CapStanding(Result):
    """How near one user is to the daily cap."""

    user: str
    spent_today_usd: float
    """Since midnight UTC, on everything."""
    cap_usd: float | None
    exempt: bool
    """Whether there is a cap for everyone, which does not hold for this operator."""


class UsageReport(Result):
    """Each list of shares has the costliest first, and at most 1,000."""

    total: Spent
    periods: list[UsageInPeriod]
    by_user: list[UsageShare]
    by_model: list[UsageShare]
    by_agent: list[UsageShare]
    by_purpose: list[UsageShare]
    caps: list[CapStanding]
    """Everyone who has a token or has spent today. Of the filters, only `user` applies."""


class UsageRows(Result):
    text: str
    """CSV. The first page begins with the headings."""
    next_cursor: str | None
