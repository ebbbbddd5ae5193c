"""Versions and verifications in the database. Both are only ever added to."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from agentevolver.agent import TaskSubmitted
from agentevolver.capability import NotFound
from agentevolver.event import find_events, timestamp
from agentevolver.store import Row, Store, Transaction, now_ms

from .canonical import canonical, fingerprint, sha256
from .family import Blueprint
from .types import Author, CaseResult, CaseStatus, Key, Submission, Verification, Version

T = TypeVar("T")

DIGEST_FORMAT = 1
CACHED_VERSIONS = 256


class Ledger:
    """The way to the component tables."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._versions: dict[str, Version] = {}

    async def change(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` in one transaction, with no other change to any component beside it."""

        def locked(tx: Transaction) -> T:
            tx.lock("components")
            return work(tx)

        return await self.store.write(locked)

    async def version(self, key: Key, digest: str) -> Version:
        version = self._versions.pop(digest, None)
        if version is None or version.key != key:
            version = await self.store.read(partial(load_version, key=key, digest=digest))
        self._versions[digest] = version
        if len(self._versions) > CACHED_VERSIONS:
            del self._versions[next(iter(self._versions))]
        return version


def digest_of(key: Key, blueprint: Blueprint) -> str:
    return fingerprint(
        {
            "format": DIGEST_FORMAT,
            "kind": key.kind,
            "name": key.name,
            "files": {name: sha256(text) for name, text in blueprint.files.items()},
            "description": blueprint.description,
            "mutates": blueprint.mutates,
            "grants": blueprint.grants.model_dump(),
        }
    )


def ensure_component(tx: Transaction, key: Key) -> None:
    tx.execute("INSERT INTO components (id) VALUES (?) ON CONFLICT DO NOTHING", (key.id,))


def component_row(tx: Transaction, key: Key) -> Row:
    row = tx.one("SELECT * FROM components WHERE id = ?", (key.id,))
    if row is None:
        raise NotFound(f"There is no evolved {key}.")
    return row


def version_row(tx: Transaction, key: Key, digest: str) -> Row:
    row = tx.one("SELECT * FROM versions WHERE digest = ? AND component = ?", (digest, key.id))
    if row is None:
        raise no_such_version(key, digest)
    return row


def no_such_version(key: Key, digest: str) -> NotFound:
    return NotFound(f"The {key} has no version with the digest {digest[:64]!r}.")


def load_version(tx: Transaction, key: Key, digest: str) -> Version:
    row = version_row(tx, key, digest)
    return Version(**json.loads(row["record"]), files=json.loads(row["files"]))


def version_outline(row: Row) -> Version:
    """Return the version whose `record` this row has, without its files."""
    return Version(**json.loads(row["record"]), files={})


def submit(tx: Transaction, key: Key, blueprint: Blueprint, submission: Submission) -> Version:
    """Store a version unless its digest is known, and note what came with it this time."""
    ensure_component(tx, key)
    digest = digest_of(key, blueprint)
    said = (submission.model_dump_json(), submission.author.session_id)
    if tx.execute("UPDATE versions SET submission = ?, author_stream = ? WHERE digest = ?", (*said, digest)):
        return load_version(tx, key, digest)
    (last,) = tx.all("SELECT COALESCE(MAX(number), 0) AS number FROM versions WHERE component = ?", (key.id,))
    version = Version(
        kind=key.kind,
        name=key.name,
        version=last["number"] + 1,
        digest=digest,
        description=blueprint.description,
        mutates=blueprint.mutates,
        grants=blueprint.grants,
        author=submission.author,
        created_at=timestamp(now_ms()),
        files=blueprint.files,
    )
    record = version.model_dump_json(exclude={"files"})
    tx.execute(
        "INSERT INTO versions (digest, component, number, shape, record, files, submission, author_stream) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (digest, key.id, version.version, blueprint.shape, record, canonical(version.files), *said),
    )
    return version


def latest_verification(tx: Transaction, digest: str) -> Row | None:
    return tx.one(
        "SELECT verifications.* FROM versions JOIN verifications ON verifications.id = verification "
        "WHERE versions.digest = ?",
        (digest,),
    )


def append_verification(
    tx: Transaction, findings: Verification, own_cases: tuple[str, ...], statuses: Mapping[str, CaseStatus]
) -> Verification:
    """Give the findings a number and a time, and make them their version's latest."""
    (last,) = tx.all("SELECT COALESCE(MAX(id), 0) AS id FROM verifications")
    number = last["id"] + 1
    replayed = findings.check("replay").cases
    checks = tuple(
        check.model_copy(update={"cases": ()}) if check.name == "replay" else check
        for check in findings.checks
    )
    verification = findings.model_copy(
        update={"verification_id": number, "checks": checks, "created_at": timestamp(now_ms())}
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
    checks = tuple(
        check.model_copy(update={"cases": cases}) if check.name == "replay" else check
        for check in verification.checks
    )
    return verification.model_copy(update={"checks": checks})


def request_behind(tx: Transaction, author: Author) -> str:
    """Return what the author's task was asked. It is never copied, so that it goes with its session."""
    if not (author.session_id and author.task_id):
        return ""
    found = find_events(tx, author.session_id, [TaskSubmitted.type], task_id=author.task_id, limit=1)
    return str(found[0].payload["content"]) if found else ""
