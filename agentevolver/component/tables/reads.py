"""The exchanges that answer a case offline: the reads that it once sent, and those of recorded calls."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

from agentevolver.broker import Exchange
from agentevolver.store import Transaction, now_ms

from ..evidence import Case
from ..requests import Requests
from ..types import Key


def keep_reads(tx: Transaction, key: Key, case_id: str, author: str, exchanges: Sequence[Exchange]) -> None:
    tx.execute(
        "INSERT INTO kept_reads (component, case_id, author, time_ms, exchanges) VALUES (?, ?, ?, ?, ?) "
        "ON CONFLICT (component, case_id, author) DO UPDATE SET exchanges = excluded.exchanges",
        (key.id, case_id, author, now_ms(), json.dumps([each.model_dump() for each in exchanges])),
    )


def with_kept_reads(tx: Transaction, key: Key, case: Case, author: str, *, own: bool) -> Case:
    """Give a case the reads kept for its author. If it is not their `own`, anyone's may stand in."""
    rows = tx.all(
        "SELECT author, exchanges FROM kept_reads WHERE component = ? AND case_id = ? ORDER BY time_ms",
        (key.id, case.id),
    )
    usable = [row for row in rows if row["author"] == author] or ([] if own else rows)
    answers = _parsed(json.loads(usable[0]["exchanges"])) if usable else ()
    return replace(case, answers=answers, reads_for=author if own else None)


def read_by_others(tx: Transaction, key: Key, author: str) -> set[str]:
    """Return the cases that only another user's kept reads answer."""
    rows = tx.all("SELECT case_id, author FROM kept_reads WHERE component = ?", (key.id,))
    return {row["case_id"] for row in rows} - {row["case_id"] for row in rows if row["author"] == author}


def with_recorded_answers(
    tx: Transaction, key: Key, cases: Sequence[Case], calls: Sequence[Case]
) -> list[Case]:
    """Answer each case without `http` from the latest call with its arguments, and from any known read."""
    made = [(call.body["arguments"], Requests.recorded(call.body).exchanges) for call in calls]
    rows = tx.all("SELECT exchanges FROM kept_reads WHERE component = ? ORDER BY time_ms DESC", (key.id,))
    reads = [each for _, exchanges in made for each in exchanges if not each.request.is_write]
    reads += [each for row in rows for each in _parsed(json.loads(row["exchanges"]))]

    def answered(case: Case) -> Case:
        same = next((found for arguments, found in made if arguments == case.body.get("arguments")), ())
        return replace(case, answers=(*same, *reads))

    return [case if "http" in case.body else answered(case) for case in cases]


def _parsed(stored: Iterable[object]) -> tuple[Exchange, ...]:
    return tuple(map(Exchange.model_validate, stored))
