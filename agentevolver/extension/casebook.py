"""Which cases are in force for a component."""

import json
from collections.abc import Iterable, Sequence

from agentevolver.capability import InvalidRequest, NotFound, TooLarge
from agentevolver.store import Transaction
from agentevolver.workspace import Workspace

from .canonical import canonical, fingerprint
from .family import Family
from .types import (
    Case,
    CaseOrigin,
    Contract,
    Json,
    Key,
    Verification,
)

MAX_CASES = 500
MAX_CASES_BYTES = 16_000_000
MAX_HELD_OUT = 2000
MIN_ID_CHARS = 8
OPERATORS = ""
"""Stands where an examiner's case has the hash of an interface."""


def parse_cases(family: Family, given: Sequence[Json], workspace: Workspace | None) -> list[Case]:
    """Return the cases with their ids, or raise an error that names the faulty one."""
    if len(given) > MAX_CASES:
        raise TooLarge(f"Give at most {MAX_CASES} cases at a time.")
    cases, room = [], MAX_CASES_BYTES
    for number, each in enumerate(given, 1):
        try:
            canonical(each)
            body = family.parse_case(each, workspace)
        except (InvalidRequest, NotFound, TooLarge) as error:
            raise type(error)(f"Case {number}: {error.message}") from None
        room -= len(canonical(body))
        if room < 0:
            raise TooLarge(f"The cases may hold at most {MAX_CASES_BYTES:,} bytes together.")
        cases.append(Case(fingerprint(body), body))
    return cases


def save(tx: Transaction, cases: Iterable[Case]) -> None:
    for case in cases:
        tx.execute(
            "INSERT INTO cases (id, body) VALUES (?, ?) ON CONFLICT DO NOTHING",
            (case.id, json.dumps(case.body)),
        )


def load(tx: Transaction, case_id: str, origin: CaseOrigin = "author") -> Case:
    table = "recorded_calls" if origin == "recorded" else "cases"
    (row,) = tx.all(f"SELECT body FROM {table} WHERE id = ?", (case_id,))
    return Case(case_id, json.loads(row["body"]), origin)


def hold_out(tx: Transaction, key: Key, cases: Sequence[Case], interface: str = OPERATORS) -> int:
    """Add held-out cases, and return how many were new."""
    save(tx, cases)
    added = sum(
        tx.execute(
            "INSERT INTO held_out_cases (component, case_id, interface) VALUES (?, ?, ?) "
            "ON CONFLICT DO NOTHING",
            (key.id, case.id, interface),
        )
        for case in cases
    )
    if len(held_out(tx, key, None)) > MAX_HELD_OUT:
        raise TooLarge(f"A component may have at most {MAX_HELD_OUT:,} held-out cases. Retire some first.")
    return added


def interface_hash(contract: Contract) -> str:
    return fingerprint(contract.interface)


def retired(tx: Transaction, key: Key) -> dict[str, str]:
    rows = tx.all("SELECT case_id, reason FROM retired_cases WHERE component = ?", (key.id,))
    return {row["case_id"]: json.loads(row["reason"]) for row in rows}


def retire(tx: Transaction, key: Key, case_id: str, reason: str) -> None:
    tx.execute(
        "INSERT INTO retired_cases (component, case_id, reason) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        (key.id, case_id, json.dumps(reason)),
    )


def reinstate(tx: Transaction, key: Key, case_ids: Iterable[str]) -> int:
    return sum(
        tx.execute("DELETE FROM retired_cases WHERE component = ? AND case_id = ?", (key.id, case_id))
        for case_id in retired(tx, key).keys() & set(case_ids)
    )


def ever_inherited(tx: Transaction, key: Key) -> list[str]:
    """Return the cases that the versions on the stack were promoted with or have gained, retired or not."""
    rows = tx.all(
        "SELECT own_cases, CASE WHEN id > stack.verification THEN verifications.record END AS later "
        "FROM stack JOIN versions USING (digest) JOIN verifications ON verifications.digest = stack.digest "
        "AND id BETWEEN stack.verification AND versions.verification "
        "WHERE stack.component = ? AND popped IS NULL ORDER BY pushed DESC, id",
        (key.id,),
    )
    binding = (row for row in rows if row["later"] is None or _adds_cases(row["later"]))
    return list(dict.fromkeys(case_id for row in binding for case_id in json.loads(row["own_cases"])))


def _adds_cases(record: str) -> bool:
    # Nobody reviews a version that is live already, so anyone else could bind all authors to its mistakes.
    again = Verification.model_validate_json(record)
    return again.base == again.digest and again.verdict == "passed" and again.author.kind == "operator"


def inherited(tx: Transaction, key: Key) -> list[str]:
    gone = retired(tx, key)
    return [case_id for case_id in ever_inherited(tx, key) if case_id not in gone]


def ever_held_out(tx: Transaction, key: Key, contract: Contract | None = None) -> dict[str, CaseOrigin]:
    """Return held-out cases, retired or not. Given a contract, only those that apply to it."""
    applies = contract and (OPERATORS, interface_hash(contract))
    # Descending, so that where an operator has the examiner's case too, the operator's comes last.
    rows = tx.all(
        "SELECT case_id, interface FROM held_out_cases WHERE component = ? ORDER BY interface DESC, case_id",
        (key.id,),
    )
    return {
        row["case_id"]: "operator" if row["interface"] == OPERATORS else "examiner"
        for row in rows
        if applies is None or row["interface"] in applies
    }


def held_out(tx: Transaction, key: Key, contract: Contract | None) -> dict[str, CaseOrigin]:
    gone = retired(tx, key)
    return {each: origin for each, origin in ever_held_out(tx, key, contract).items() if each not in gone}


def recorded(tx: Transaction, key: Key, *, only_kept: bool = False) -> list[str]:
    """Return the recorded calls that can be replayed, those kept from a rollback first."""
    gone = retired(tx, key)
    rows = tx.all(
        "SELECT id FROM recorded_calls WHERE component = ? AND replayable = 1 AND kept >= ? "
        "ORDER BY kept DESC, time_ms DESC, id",
        (key.id, int(only_kept)),
    )
    return [row["id"] for row in rows if row["id"] not in gone]


def in_force(tx: Transaction, key: Key, contract: Contract | None) -> set[str]:
    """Return every case that a version must have been through to go live."""
    return {*inherited(tx, key), *held_out(tx, key, contract), *recorded(tx, key, only_kept=True)}


def complete_id(start: str, among: Iterable[str], what: str) -> str:
    found = {case_id for case_id in among if case_id.startswith(start)}
    if len(start) < MIN_ID_CHARS or len(found) != 1:
        raise NotFound(f"{start[:64]!r} is not the id of {what}, or its first {MIN_ID_CHARS} characters.")
    return found.pop()
