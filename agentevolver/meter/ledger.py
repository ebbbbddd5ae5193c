"""Adding to the table of charges and summing it, inside a caller's transaction."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Literal, TypeAlias

from agentevolver.model import Usage
from agentevolver.store import Row, Transaction, now_ms, placeholders

from .periods import PERIOD_MS
from .types import Charge, Selection, Spent

Dimension: TypeAlias = Literal["owner", "purpose", "model", "agent", "task_id", "component", "digest"]

KEY = ("period_ms", "owner", "task_id", "purpose", "model", "agent", "component", "digest")
TOKEN_COLUMNS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_COUNTS = ("tasks", "requests", "unanswered", "estimated", *TOKEN_COLUMNS)
_COLUMNS = (*KEY, *_COUNTS, "cost_usd")
_SUMS = ", ".join(f"SUM({column}) AS {column}" for column in (*_COUNTS, "cost_usd"))
_ADD = (
    f"INSERT INTO charges ({', '.join(_COLUMNS)}) VALUES ({placeholders(_COLUMNS)}) "
    f"ON CONFLICT ({', '.join(KEY)}) DO UPDATE SET "
    + "".join(f"{column} = charges.{column} + excluded.{column}, " for column in _COUNTS)
    + "cost_usd = COALESCE(charges.cost_usd + excluded.cost_usd, charges.cost_usd, excluded.cost_usd)"
)
_USED = "(requests > 0 OR input_tokens > 0 OR output_tokens > 0)"
"""Leaves out the rows that only count tasks."""


def add_charge(tx: Transaction, charge: Charge) -> None:
    to, usage = charge.account, charge.usage
    key = (
        _period_ms(),
        to.user.name,
        to.task_id,
        to.purpose,
        charge.model,
        to.agent,
        to.component,
        to.digest,
    )
    counts = (0, 1, int(not charge.answered), int(charge.estimated))
    tx.execute(_ADD, (*key, *counts, *(getattr(usage, column) for column in TOKEN_COLUMNS), usage.cost_usd))


def count_task(tx: Transaction, owner: str) -> None:
    """Note that one of the owner's tasks has ended, whether or not it asked a model."""
    tx.execute(_ADD, (_period_ms(), owner, *[""] * (len(KEY) - 2), 1, *[0] * (len(_COUNTS) - 1), None))


def spent(tx: Transaction, selection: Selection) -> Spent:
    where, values = _matching(selection)
    return spent_in(tx.all(f"SELECT {_SUMS} FROM charges WHERE {where}", values)[0])


def spent_by(tx: Transaction, dimension: Dimension, selection: Selection) -> dict[str, Spent]:
    """Return the sums for each value of `dimension`, the costliest first."""
    where, values = _matching(selection)
    rows = tx.all(
        f"SELECT {dimension}, {_SUMS} FROM charges WHERE {where} AND {_USED} GROUP BY {dimension} "
        f"ORDER BY COALESCE(SUM(cost_usd), 0) DESC, SUM(input_tokens + output_tokens) DESC, {dimension}",
        values,
    )
    return {row[dimension]: spent_in(row) for row in rows}


def spent_over_time(tx: Transaction, selection: Selection, starts_ms: range) -> list[tuple[int, Spent]]:
    """Return, for each period, how many tasks ended in it and what was spent."""
    where, values = _matching(selection)
    rows = tx.all(
        f"SELECT (period_ms - ?) / ? AS place, {_SUMS} FROM charges "
        f"WHERE period_ms >= ? AND {where} GROUP BY place",
        (starts_ms.start, starts_ms.step, starts_ms.start, *values),
    )
    found = {row["place"]: (int(row["tasks"]), spent_in(row)) for row in rows}
    return [found.get(place, (0, Spent())) for place in range(len(starts_ms))]


def entries(tx: Transaction, selection: Selection, after: Sequence[object] | None, limit: int) -> list[Row]:
    """Return rows in the order of their `KEY`, from past the one whose key is `after`."""
    where, values = _matching(selection)
    key = ", ".join(KEY)
    if after is not None:
        where += f" AND period_ms >= ? AND ({key}) > ({placeholders(KEY)})"
        values += [after[0], *after]
    return tx.all(f"SELECT * FROM charges WHERE {where} AND {_USED} ORDER BY {key} LIMIT ?", (*values, limit))


def spent_in(row: Row) -> Spent:
    tokens = {column: int(row[column] or 0) for column in TOKEN_COLUMNS}
    return Spent(
        requests=int(row["requests"] or 0),
        unanswered=int(row["unanswered"] or 0),
        estimated=int(row["estimated"] or 0),
        usage=Usage(**tokens, cost_usd=row["cost_usd"]),
    )


def _matching(selection: Selection) -> tuple[str, list[object]]:
    given = {name: value for name, value in asdict(selection).items() if value is not None}
    tests = ("period_ms >= ?" if name == "since_ms" else f"{name} = ?" for name in given)
    return " AND ".join(tests) or "1 = 1", [*given.values()]


def _period_ms() -> int:
    return now_ms() // PERIOD_MS * PERIOD_MS
