"""The record of each run of the gate."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from agentevolver.event import timestamp
from agentevolver.store import Row, Transaction, now_ms

from ..evidence import CaseResult, CaseStatus, Verification, evidence_of
from ..text import canonical
from ..types import Author, Key


def verification_author(tx: Transaction, verification: int) -> Author:
    (row,) = tx.all("SELECT record FROM verifications WHERE id = ?", (verification,))
    return Verification.model_validate_json(row["record"]).author


_LATEST = "SELECT verifications.* FROM versions JOIN verifications ON verifications.id = verification"


@dataclass(frozen=True, slots=True)
class StoredVerification:
    verification: Verification
    own_cases: tuple[str, ...]
    statuses: dict[str, CaseStatus]
    """Of every case that it ran, by id."""


def latest_verification(tx: Transaction, digest: str) -> StoredVerification | None:
    row = tx.one(f"{_LATEST} WHERE versions.digest = ?", (digest,))
    return _stored(row) if row else None


def standing_verifications(tx: Transaction, key: Key) -> list[StoredVerification]:
    """Return the latest verification of each version that passed or is disputed, oldest first."""
    query = f"{_LATEST} WHERE component = ? AND verdict IN ('passed', 'disputed') ORDER BY verifications.id"
    rows = tx.all(query, (key.id,))
    return [_stored(row) for row in rows]


def last_passed_verification(tx: Transaction, digest: str) -> StoredVerification | None:
    rows = tx.all("SELECT * FROM verifications WHERE digest = ? ORDER BY id DESC", (digest,))
    return next((each for each in map(_stored, rows) if each.verification.verdict == "passed"), None)


def append_verification(
    tx: Transaction, findings: Verification, own_cases: tuple[str, ...], statuses: Mapping[str, CaseStatus]
) -> Verification:
    """Give the findings a number and a time, and make them their version's latest."""
    (last,) = tx.all("SELECT COALESCE(MAX(id), 0) AS id FROM verifications")
    number = last["id"] + 1
    replayed = findings.check("replay").cases
    # These results quote recorded calls, so they are stored apart, and are deleted with their sessions.
    verification = findings.with_check("replay", cases=()).model_copy(
        update={
            "verification_id": number,
            "evidence": evidence_of(findings.checks),
            "created_at": timestamp(now_ms()),
        }
    )
    contract = findings.contract and findings.contract.model_dump_json()
    tx.execute(
        "INSERT INTO verifications (id, digest, contract, own_cases, statuses, record) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        (
            *(number, findings.digest, contract),
            *(canonical(own_cases), canonical(statuses), verification.model_dump_json()),
        ),
    )
    for position, result in enumerate(replayed):
        tx.execute(
            "INSERT INTO replay_results (verification, position, stream, result) "
            "SELECT ?, ?, stream, ? FROM recorded_calls WHERE id = ?",
            (number, position, result.model_dump_json(), result.case_id),
        )
    tx.execute(
        "UPDATE versions SET verification = ?, verdict = ? WHERE digest = ?",
        (number, findings.verdict, findings.digest),
    )
    return verification


def with_replay_results(tx: Transaction, verification: Verification) -> Verification:
    """Put back the results that quote recorded calls, as far as their sessions still exist."""
    rows = tx.all(
        "SELECT result FROM replay_results WHERE verification = ? ORDER BY position",
        (verification.verification_id,),
    )
    cases = tuple(CaseResult.model_validate_json(row["result"]) for row in rows)
    return verification.with_check("replay", cases=cases)


def _stored(row: Row) -> StoredVerification:
    verification = Verification.model_validate_json(row["record"])
    if "evidence" not in verification.model_fields_set:  # Release 0.1.0 did not store it.
        verification = verification.model_copy(update={"evidence": evidence_of(verification.checks)})
    return StoredVerification(verification, tuple(json.loads(row["own_cases"])), json.loads(row["statuses"]))
