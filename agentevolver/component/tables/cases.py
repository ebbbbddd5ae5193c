"""Which cases are in force for a component."""

import json
from collections.abc import Iterable, Sequence

from agentevolver.capability import NotFound, TooLarge, User
from agentevolver.store import Transaction

from ..evidence import RUNS, Case, CaseOrigin, Verification
from ..files import FILE_KEYS
from ..text import canonical, fingerprint
from ..types import Contract, Key
from .files import keep_files
from .reads import read_by_others
from .stacks import promoted_versions

MAX_HELD_OUT = 2000
MIN_ID_CHARS = 8
OPERATORS = ""
"""The `interface` of an operator's case, which applies to every version. Others have a hash there."""


def save_cases(tx: Transaction, cases: Iterable[Case]) -> None:
    for case in cases:
        if tx.execute(
            "INSERT INTO cases (id, body) VALUES (?, ?) ON CONFLICT DO NOTHING",
            (case.id, json.dumps(case.body)),
        ):
            keep_files(tx, case.body)


def load_case(tx: Transaction, case_id: str, origin: CaseOrigin = "author") -> Case:
    table = "recorded_calls" if origin == "recorded" else "cases"
    (row,) = tx.all(f"SELECT body FROM {table} WHERE id = ?", (case_id,))
    return Case(case_id, json.loads(row["body"]), origin)


def add_held_out(tx: Transaction, key: Key, cases: Sequence[Case], interface: str = OPERATORS) -> int:
    """Add held-out cases, and return how many were new."""
    save_cases(tx, cases)
    added = sum(
        tx.execute(
            "INSERT INTO held_out_cases (component, case_id, interface, run) VALUES (?, ?, ?, ?) "
            "ON CONFLICT DO NOTHING",
            (key.id, case.id, interface, case.origin if case.origin in RUNS else None),
        )
        for case in cases
    )
    if len(held_out_cases(tx, key, None)) > MAX_HELD_OUT:
        raise TooLarge(f"A component may have at most {MAX_HELD_OUT:,} held-out cases. Retire some first.")
    return added


def interface_hash(contract: Contract) -> str:
    return fingerprint(contract.interface)


def retired_cases(tx: Transaction, key: Key) -> dict[str, str]:
    rows = tx.all("SELECT case_id, reason FROM retired_cases WHERE component = ?", (key.id,))
    return {row["case_id"]: json.loads(row["reason"]) for row in rows}


def retire_case(tx: Transaction, key: Key, case_id: str, reason: str) -> None:
    tx.execute(
        "INSERT INTO retired_cases (component, case_id, reason) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        (key.id, case_id, json.dumps(reason)),
    )


def reinstate_cases(tx: Transaction, key: Key, case_ids: Iterable[str]) -> int:
    return sum(
        tx.execute("DELETE FROM retired_cases WHERE component = ? AND case_id = ?", (key.id, case_id))
        for case_id in retired_cases(tx, key).keys() & set(case_ids)
    )


def ever_inherited_cases(tx: Transaction, key: Key) -> list[str]:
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


def inherited_cases(tx: Transaction, key: Key) -> list[str]:
    gone = retired_cases(tx, key)
    return [case_id for case_id in ever_inherited_cases(tx, key) if case_id not in gone]


def ever_held_out_cases(tx: Transaction, key: Key, contract: Contract | None = None) -> dict[str, CaseOrigin]:
    """Return held-out cases, retired or not. Given a contract, only those that apply to it."""
    applies = contract and (OPERATORS, interface_hash(contract))
    # Descending, so that where an operator has the examiner's case too, the operator's comes last.
    rows = tx.all(
        "SELECT case_id, interface, run FROM held_out_cases WHERE component = ? "
        "ORDER BY interface DESC, case_id",
        (key.id,),
    )
    return {
        row["case_id"]: "operator" if row["interface"] == OPERATORS else row["run"] or "examiner"
        for row in rows
        if applies is None or row["interface"] in applies
    }


def held_out_cases(tx: Transaction, key: Key, contract: Contract | None) -> dict[str, CaseOrigin]:
    gone = retired_cases(tx, key)
    return {
        each: origin for each, origin in ever_held_out_cases(tx, key, contract).items() if each not in gone
    }


def replayable_calls(tx: Transaction, key: Key, *, only_kept: bool = False) -> list[str]:
    """Return the recorded calls that can be replayed, those kept from a rollback first."""
    gone = retired_cases(tx, key)
    rows = tx.all(
        "SELECT id FROM recorded_calls WHERE component = ? AND replayable = 1 AND kept >= ? "
        "ORDER BY kept DESC, time_ms DESC, id",
        (key.id, int(only_kept)),
    )
    return [row["id"] for row in rows if row["id"] not in gone]


def recorded_crashes(tx: Transaction, key: Key) -> dict[str, str]:
    """Return the calls on which a version that has been live crashed, newest first, with its digest."""
    rows = tx.all(
        "SELECT record FROM recorded_calls WHERE component = ? AND replayable = 0 ORDER BY time_ms DESC, id",
        (key.id,),
    )
    calls = [call for row in rows if (call := json.loads(row["record"]))["outcome"] == "crashed"]
    promoted, gone = dict(promoted_versions(tx, key)), retired_cases(tx, key)
    return {
        call["recorded_call"]: call["digest"]
        for call in calls
        if call["digest"] in promoted and call["recorded_call"] not in gone
    }


def cases_in_force(tx: Transaction, key: Key, contract: Contract | None) -> set[str]:
    """Return every case that a version must have been through to go live."""
    return {
        *inherited_cases(tx, key),
        *held_out_cases(tx, key, contract),
        *replayable_calls(tx, key, only_kept=True),
    }


def complete_case_id(start: str, among: Iterable[str], what: str) -> str:
    found = {case_id for case_id in among if case_id.startswith(start)}
    if len(start) < MIN_ID_CHARS or len(found) != 1:
        raise NotFound(f"{start[:64]!r} is not the id of {what}, or its first {MIN_ID_CHARS} characters.")
    return found.pop()


def hidden_from(tx: Transaction, key: Key, case_ids: Iterable[str], user: User) -> set[str]:
    """Return the cases that hold files, a recorded call or kept reads, and are not this user's to see."""
    if user.is_operator:
        return set()
    found, among = set(), set(case_ids)
    for case_id in among:
        (row,) = tx.all("SELECT body, quotes_call FROM cases WHERE id = ?", (case_id,))
        if row["quotes_call"] or json.loads(row["body"]).keys() & FILE_KEYS:
            found.add(case_id)
    found = found - _handed_in(tx, key, user) if found else found
    # Handing a case in shows that a user has its body, and not what a host replied to it.
    return found | (among & read_by_others(tx, key, user.name))


def _handed_in(tx: Transaction, key: Key, user: User) -> set[str]:
    """Return the cases that a user has proposed. An id is a hash, so they know all that each one holds."""
    rows = tx.all(
        "SELECT own_cases, verifications.record FROM versions JOIN verifications USING (digest) "
        "WHERE component = ?",
        (key.id,),
    )
    theirs = (row for row in rows if json.loads(row["record"])["author"]["name"] == user.name)
    return {case_id for row in theirs for case_id in json.loads(row["own_cases"])}


def mark_quoted_calls(tx: Transaction, key: Key, cases: Sequence[Case], author: str) -> None:
    """Make private each case that has the arguments of another user's failed call, as a repair's has."""
    rows = tx.all(
        "SELECT body FROM recorded_calls WHERE component = ? AND owner <> ? AND (replayable = 0 OR kept = 1)",
        (key.id, author),
    )
    failed = {canonical(json.loads(row["body"])["arguments"]) for row in rows}
    for case in cases:
        if failed and canonical(case.body.get("arguments")) in failed:
            tx.execute("UPDATE cases SET quotes_call = 1 WHERE id = ?", (case.id,))
