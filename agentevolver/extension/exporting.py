"""Turning a stored version back into plain files."""

import asyncio
import re
from pathlib import PurePosixPath

from agentevolver.capability import Conflict
from agentevolver.component import (
    FILE_KEYS,
    SAMPLES,
    Grants,
    Json,
    Proposal,
    Version,
    fingerprint,
    hash_of,
    held_out_cases,
    inherited_cases,
    last_passed_verification,
    load_case,
    retired_cases,
    version_status,
)
from agentevolver.gate import Family
from agentevolver.store import Store, Transaction

from .folder import Details, laid_out
from .results import ComponentExport

PAGE_CHARS = 150_000
"""Fits in a frame even if every character must be escaped."""


async def export(
    store: Store, family: Family, version: Version, cursor: str | None, *, held_out: bool
) -> ComponentExport:
    """Return a page of a version's folder, with its own and inherited cases and never a recorded call."""
    key = version.key

    def read(tx: Transaction) -> tuple[list[Json], list[Json]]:
        gone = retired_cases(tx, key)
        open_ids = [each for each in dict.fromkeys(_open_cases(tx, version)) if each not in gone]
        # The examiner's cases would come back as an operator's, which nobody has agreed to.
        secret = held_out_cases(tx, key, None) if held_out else {}
        secret_ids = [each for each, origin in secret.items() if origin == "operator"]
        cases, secrets = ([load_case(tx, each).body for each in ids] for ids in (open_ids, secret_ids))
        return cases, secrets

    # Only what the files do not say, or a later edit of a docstring would be overruled by this copy of it.
    implied = await family.read(Proposal(kind=key.kind, name=key.name, files=version.files))
    details = Details(
        name=key.name,
        description=None if implied.description == version.description else version.description,
        mutates=None if implied.mutates == version.mutates else version.mutates,
        grants=Grants() if Grants() | implied.grants == version.grants else version.grants,
    )
    apart: dict[str, str] = {}
    cases, secrets = ([_with_files_apart(case, apart) for case in some] for some in await store.read(read))
    files, rest = await asyncio.to_thread(
        lambda: _page(laid_out(version.files, details, cases, secrets), cursor)
    )
    return ComponentExport(
        version=version.version, digest=version.digest, files=files, case_files=apart, next_cursor=rest
    )


def _with_files_apart(case: Json, apart: dict[str, str]) -> Json:
    """Have a case take its large files `from` the folder, and note in `apart` what belongs at each path."""

    def placed(name: str, content: object) -> object:
        if (sha256 := hash_of(content)) is None:
            return content
        path = f"{SAMPLES}/{sha256[:16]}/{PurePosixPath(name).name}"
        apart[path] = sha256
        return {"from": path}

    return case | {
        key: {name: placed(name, each) for name, each in case[key].items()}
        for key in FILE_KEYS
        if key in case
    }


def _open_cases(tx: Transaction, version: Version) -> list[str]:
    """Return those that it last passed with, if it ever did: it may fail what others have brought since."""
    inherited = inherited_cases(tx, version.key)
    if passed := last_passed_verification(tx, version.digest):
        return [*passed.own_cases, *(each for each in inherited if each in passed.statuses)]
    return [*version_status(tx, version.key, version.digest).submission.cases, *inherited]


def _page(files: dict[str, str], cursor: str | None) -> tuple[dict[str, str], str | None]:
    stamp = fingerprint(files)[:16]
    place = re.fullmatch(rf"{stamp}:(\d{{1,12}})", cursor or f"{stamp}:0")
    if place is None:
        raise Conflict("Its cases changed during the export. Export it again.")
    start = int(place[1])
    pieces, offset = {}, 0
    for name, text in files.items():
        piece = text[max(0, start - offset) : max(0, start + PAGE_CHARS - offset)]
        if piece or not (text or cursor):
            pieces[name] = piece
        offset += len(text)
    return pieces, f"{stamp}:{start + PAGE_CHARS}" if start + PAGE_CHARS < offset else None
