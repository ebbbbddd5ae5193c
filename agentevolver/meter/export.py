"""The ledger's rows as CSV. No I/O."""

import csv
import io
import re
from collections.abc import Iterable

from agentevolver.event import timestamp
from agentevolver.store import Row

from .ledger import TOKEN_COLUMNS

_LABELS = ("owner", "purpose", "model", "agent", "task_id", "component", "digest")
_COUNTS = ("requests", "unanswered", "estimated", *TOKEN_COLUMNS)
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def as_csv(rows: Iterable[Row], *, headings: bool) -> str:
    writer = csv.writer(text := io.StringIO())
    if headings:
        writer.writerow(["start", "user", *_LABELS[1:], *_COUNTS, "cost_usd"])
    for row in rows:
        labels = (_as_text(row[column]) for column in _LABELS)
        cost = "" if row["cost_usd"] is None else f"{row['cost_usd']:.8f}"
        writer.writerow([timestamp(row["period_ms"]), *labels, *(row[column] for column in _COUNTS), cost])
    return text.getvalue()


def _as_text(label: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{label}" if _FORMULA.match(label) else label
