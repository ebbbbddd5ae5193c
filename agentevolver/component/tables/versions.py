"""Components and their versions."""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from agentevolver.capability import Kind, NotFound
from agentevolver.event import timestamp
from agentevolver.store import Row, Transaction, now_ms

from ..evidence import Verdict
from ..proposals import Submission
from ..text import canonical, fingerprint, sha256
from ..types import Contract, Key, Version, VersionContent
from ..views import ComponentFlag

DIGEST_FORMAT = 1


WaitsFor = Literal["promotion", "settlement", "grant", "retirement"]


@dataclass(frozen=True, slots=True)
class ComponentStatus:
    key: Key
    locked: bool
    flag: ComponentFlag | None
    tries: list[tuple[int, str | None]]
    """When its secret cases were last run for an author, and for whom."""


@dataclass(frozen=True, slots=True)
class VersionStatus:
    """A version, and all that can change about it."""

    outline: Version
    """The version without its files."""
    submission: Submission
    verdict: Verdict | None
    """This and `contract` come from its latest verification."""
    contract: Contract | None
    waits_for: WaitsFor | None
    rejection: str | None
    granted: bool
    unconfined: bool
    """An operator let it run in the sandbox that confines nothing."""


def digest_of(key: Key, content: VersionContent) -> str:
    # A version without hosts keeps the digest that release 0.1.0 gave it.
    unused = set() if content.grants.hosts else {"hosts", "writes"}
    return fingerprint(
        {
            "format": DIGEST_FORMAT,
            "kind": key.kind,
            "name": key.name,
            "files": {name: sha256(text) for name, text in content.files.items()},
            "description": content.description,
            "mutates": content.mutates,
            "grants": content.grants.model_dump(exclude=unused),
        }
    )


def ensure_component(tx: Transaction, key: Key) -> None:
    tx.execute("INSERT INTO components (id) VALUES (?) ON CONFLICT DO NOTHING", (key.id,))


def read_component(tx: Transaction, key: Key) -> ComponentStatus:
    row = tx.one("SELECT * FROM components WHERE id = ?", (key.id,))
    if row is None:
        raise NotFound(f"There is no evolved {key}.")
    return _component(row)


def list_components(tx: Transaction, kind: Kind | None, first_id: str, limit: int) -> list[ComponentStatus]:
    rows = tx.all(
        "SELECT * FROM components WHERE id >= ? AND id LIKE ? ORDER BY id LIMIT ?",
        (first_id, f"{kind or ''}%", limit),
    )
    return [_component(row) for row in rows]


def flagged_components(tx: Transaction, limit: int) -> list[tuple[Key, ComponentFlag]]:
    rows = tx.all("SELECT id, flag FROM components WHERE flag IS NOT NULL LIMIT ?", (limit,))
    return [(Key.parse(row["id"]), ComponentFlag.model_validate_json(row["flag"])) for row in rows]


def set_locked(tx: Transaction, key: Key, locked: bool) -> None:
    tx.execute("UPDATE components SET locked = ? WHERE id = ?", (int(locked), key.id))


def set_flag(tx: Transaction, key: Key, flag: ComponentFlag | None) -> None:
    tx.execute("UPDATE components SET flag = ? WHERE id = ?", (flag and flag.model_dump_json(), key.id))


def set_tries(tx: Transaction, key: Key, tries: Sequence[tuple[int, str | None]]) -> None:
    tx.execute("UPDATE components SET tries = ? WHERE id = ?", (json.dumps(tries), key.id))


def version_status(tx: Transaction, key: Key, digest: str) -> VersionStatus:
    for found in _statuses(tx, "component = ? AND versions.digest = ?", key.id, digest):
        return found
    raise no_such_version(key, digest)


def latest_versions(
    tx: Transaction, key: Key, limit: int, before: int = sys.maxsize
) -> Iterator[VersionStatus]:
    """Yield a component's versions, newest first."""
    return _statuses(tx, "component = ? AND number < ? ORDER BY number DESC LIMIT ?", key.id, before, limit)


def waiting_versions(tx: Transaction, limit: int) -> Iterator[VersionStatus]:
    return _statuses(tx, "waits_for IS NOT NULL ORDER BY verification DESC LIMIT ?", limit)


def earlier_waiting_versions(tx: Transaction, key: Key, before: int) -> Iterator[VersionStatus]:
    return _statuses(tx, "component = ? AND number < ? AND waits_for IS NOT NULL", key.id, before)


def rejected_versions(tx: Transaction, session_id: str | None, limit: int) -> Iterator[VersionStatus]:
    where = "author_stream = ? AND rejection IS NOT NULL ORDER BY verification DESC LIMIT ?"
    return _statuses(tx, where, session_id, limit)


def key_of(tx: Transaction, digest: str) -> Key:
    (row,) = tx.all("SELECT component FROM versions WHERE digest = ?", (digest,))
    return Key.parse(row["component"])


def digests_of_same_shape(tx: Transaction, digest: str) -> set[str]:
    rows = tx.all(
        "SELECT digest FROM versions WHERE shape = (SELECT shape FROM versions WHERE digest = ?)", (digest,)
    )
    return {row["digest"] for row in rows}


def set_waits_for(tx: Transaction, digest: str, waits_for: WaitsFor | None) -> None:
    tx.execute("UPDATE versions SET waits_for = ? WHERE digest = ?", (waits_for, digest))


def set_rejection(tx: Transaction, digest: str, reason: str | None) -> None:
    stored = None if reason is None else json.dumps(reason)
    tx.execute("UPDATE versions SET rejection = ? WHERE digest = ?", (stored, digest))


def set_granted(tx: Transaction, digest: str, *, unconfined: bool) -> bool:
    """Record a grant, and return whether it is new."""
    change, column = (
        ("granted = 1, unconfined = 1", "unconfined") if unconfined else ("granted = 1", "granted")
    )
    return bool(tx.execute(f"UPDATE versions SET {change} WHERE digest = ? AND {column} = 0", (digest,)))


def save_pins(tx: Transaction, digest: str, pins: Sequence[str]) -> tuple[str, ...]:
    """Store a version's exact packages unless it has some, and return those that it has."""
    (row,) = tx.all(
        "UPDATE versions SET packages = COALESCE(packages, ?) WHERE digest = ? RETURNING packages",
        (json.dumps(pins), digest),
    )
    return tuple(json.loads(row["packages"]))


def no_such_version(key: Key, digest: str) -> NotFound:
    return NotFound(f"The {key} has no version with the digest {digest[:64]!r}.")


def load_version(tx: Transaction, key: Key, digest: str) -> Version:
    row = tx.one("SELECT record, files FROM versions WHERE digest = ? AND component = ?", (digest, key.id))
    if row is None:
        raise no_such_version(key, digest)
    return Version(**json.loads(row["record"]), files=json.loads(row["files"]))


def version_outline(row: Row) -> Version:
    """Return the version whose `record` this row has, without its files."""
    return Version(**json.loads(row["record"]), files={})


def submit(tx: Transaction, key: Key, content: VersionContent, submission: Submission) -> Version:
    """Store a version unless its digest is known, and note what came with it this time."""
    ensure_component(tx, key)
    digest = digest_of(key, content)
    said = (submission.model_dump_json(), submission.author.session_id, submission.author.name)
    if tx.execute(
        "UPDATE versions SET submission = ?, author_stream = ?, proposer = ? WHERE digest = ?",
        (*said, digest),
    ):
        return load_version(tx, key, digest)
    (last,) = tx.all("SELECT COALESCE(MAX(number), 0) AS number FROM versions WHERE component = ?", (key.id,))
    version = Version(
        kind=key.kind,
        name=key.name,
        version=last["number"] + 1,
        digest=digest,
        description=content.description,
        mutates=content.mutates,
        grants=content.grants,
        author=submission.author,
        created_at=timestamp(now_ms()),
        files=content.files,
        uses=content.uses,
        timeout_s=content.timeout_s,
    )
    record = version.model_dump_json(exclude={"files"})
    tx.execute(
        "INSERT INTO versions (digest, component, number, shape, record, files, submission, author_stream, "
        "proposer) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (digest, key.id, version.version, content.shape, record, canonical(version.files), *said),
    )
    return version


def known_pins(tx: Transaction, version: Version) -> tuple[str, ...] | None:
    """Return the version's own pins, or else those of the latest with the same requirements."""
    rows = tx.all(
        "SELECT digest, record, packages FROM versions WHERE component = ? AND packages IS NOT NULL "
        "ORDER BY number DESC",
        (version.key.id,),
    )
    rows.sort(key=lambda row: row["digest"] != version.digest)
    alike = (row for row in rows if version_outline(row).grants.packages == version.grants.packages)
    return next((tuple(json.loads(row["packages"])) for row in alike), None)


def _component(row: Row) -> ComponentStatus:
    # Release 0.1.0 stored a try as its time alone. It counts for every author.
    tries = [(each, None) if isinstance(each, int) else tuple(each) for each in json.loads(row["tries"])]
    flag = row["flag"] and ComponentFlag.model_validate_json(row["flag"])
    return ComponentStatus(Key.parse(row["id"]), bool(row["locked"]), flag, tries)


def _statuses(tx: Transaction, where: str, *parameters: object) -> Iterator[VersionStatus]:
    rows = tx.all(
        "SELECT versions.record, submission, verdict, waits_for, rejection, granted, "
        "unconfined, contract FROM versions LEFT JOIN verifications ON verifications.id = verification "
        f"WHERE {where}",
        parameters,
    )
    return map(_status, rows)


def _status(row: Row) -> VersionStatus:
    return VersionStatus(
        outline=version_outline(row),
        submission=Submission.model_validate_json(row["submission"]),
        verdict=row["verdict"],
        contract=row["contract"] and Contract.model_validate_json(row["contract"]),
        waits_for=row["waits_for"],
        rejection=row["rejection"] and json.loads(row["rejection"]),
        granted=bool(row["granted"]),
        unconfined=bool(row["unconfined"]),
    )
