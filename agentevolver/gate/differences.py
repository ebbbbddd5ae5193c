"""Where versions differ from second opinions: kept for the reviewer, and for the ruling."""

from collections.abc import Sequence

from agentevolver.component import CaseResult, Json, Key, Record, Verification, recorded_stream
from agentevolver.store import Transaction


class Difference(Record):
    digest: str
    brief: str
    """The hash of what the second authors were told, under which their code is stored."""
    result: CaseResult
    theirs: Json
    """The case that demands what the other sources agree on. Its id is the result's."""
    ours: Json | None
    """The case that demands the version's answer, unless it crashed."""
    recorded_call: str | None
    """The call that the input came from."""


def save_differences(tx: Transaction, key: Key, digest: str, differences: Sequence[Difference]) -> None:
    """Store a version's differences, in place of those from its last check."""
    drop_differences(tx, key, digest=digest)
    for position, each in enumerate(differences):
        stream = each.recorded_call and recorded_stream(tx, each.recorded_call)
        if stream or not each.recorded_call:
            tx.execute(
                "INSERT INTO differences (digest, case_id, position, component, stream, record) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                (digest, each.result.case_id, position, key.id, stream, each.model_dump_json()),
            )


def read_differences(tx: Transaction, key: Key, digest: str | None = None) -> list[Difference]:
    column, value = ("digest", digest) if digest else ("component", key.id)
    rows = tx.all(f"SELECT record FROM differences WHERE {column} = ? ORDER BY digest, position", (value,))
    return [Difference.model_validate_json(row["record"]) for row in rows]


def drop_differences(tx: Transaction, key: Key, *, digest: str = "", case_id: str = "") -> None:
    tx.execute(
        "DELETE FROM differences WHERE component = ? AND (digest = ? OR case_id = ?)",
        (key.id, digest, case_id),
    )


def with_differences(tx: Transaction, verification: Verification) -> Verification:
    """Put the results of `second_opinions` into a version's latest verification."""
    cases = tuple(each.result for each in read_differences(tx, verification.key, verification.digest))
    return verification.with_check("second_opinions", cases=cases)


def cleared_digest(tx: Transaction, key: Key, brief: str) -> str | None:
    """Return the latest version that an operator ruled right against the second authors of a brief."""
    row = tx.one("SELECT digest FROM cleared_versions WHERE component = ? AND brief = ?", (key.id, brief))
    return str(row["digest"]) if row else None


def clear_version(tx: Transaction, key: Key, brief: str, digest: str) -> None:
    tx.execute(
        "INSERT INTO cleared_versions (component, brief, digest) VALUES (?, ?, ?) "
        "ON CONFLICT (component, brief) DO UPDATE SET digest = excluded.digest",
        (key.id, brief, digest),
    )
