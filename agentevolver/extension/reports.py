"""Lists and timelines. A `user` is shown the versions that have been live and their own."""

import json
from typing import Literal

from agentevolver.capability import Kind, NotFound, User
from agentevolver.config import Config
from agentevolver.event import timestamp
from agentevolver.store import Row, Transaction

from . import casebook
from .canonical import canonical, fitting
from .ledger import Ledger, component_row, version_outline
from .meter import Meter
from .privacy import hidden_from
from .probation import PROBATION_CALLS
from .recordings import visible_calls
from .stack import rungs
from .tries import tries_left
from .types import Author, Case, CaseOrigin, EvolutionSettings, HistoryEntry, Key, Submission
from .views import (
    CaseEntry,
    ComponentDetail,
    ComponentFlag,
    ComponentSummary,
    RecordedCall,
    VersionState,
    VersionSummary,
)

PAGE_COMPONENTS = 100
MAX_TIMELINE = 1000
MAX_TIMELINE_BYTES = 400_000
MAX_SHOWN_CASE_BYTES = 200_000
VERSION_FACTS = (
    "versions.digest, number, versions.record, submission, verdict, rejection, granted, contract "
    "FROM versions LEFT JOIN verifications ON verifications.id = verification"
)


class Reports:
    def __init__(self, ledger: Ledger, config: Config, meter: Meter) -> None:
        self._store = ledger.store
        self._config = config
        self._meter = meter

    async def components(
        self, user: User, kind: Kind | None, cursor: str | None
    ) -> tuple[list[ComponentSummary], str | None]:
        def read(tx: Transaction) -> tuple[list[ComponentSummary], str | None]:
            rows = tx.all(
                "SELECT * FROM components WHERE id >= ? AND id LIKE ? ORDER BY id LIMIT ?",
                (cursor or "", f"{kind or ''}%", PAGE_COMPONENTS + 1),
            )
            found = [_summary(tx, row, user) for row in rows[:PAGE_COMPONENTS]]
            return [each for each in found if each], rows[-1]["id"] if len(rows) > PAGE_COMPONENTS else None

        await self._meter.flush()
        return await self._store.read(read)

    async def get(self, key: Key, user: User, before_version: int, before_generation: int) -> ComponentDetail:
        settings = self._config.section(EvolutionSettings)

        def read(tx: Transaction) -> ComponentDetail:
            summary = _summary(tx, component_row(tx, key), user)
            if summary is None:
                raise NotFound(f"There is no evolved {key}.")
            rows = tx.all(
                f"SELECT {VERSION_FACTS} WHERE component = ? AND number < ? ORDER BY number DESC LIMIT ?",
                (key.id, before_version, MAX_TIMELINE + 1),
            )
            moves = tx.all(
                "SELECT record FROM component_history WHERE component = ? AND generation < ? "
                "ORDER BY generation DESC LIMIT ?",
                (key.id, before_generation, MAX_TIMELINE + 1),
            )
            states = version_states(tx, key)
            seen = [each for row in rows if (each := summarize(row, states, user))]
            versions = fitting(seen[:MAX_TIMELINE], MAX_TIMELINE_BYTES)
            entries = (HistoryEntry.model_validate_json(row["record"]) for row in moves[:MAX_TIMELINE])
            history = fitting(entries, MAX_TIMELINE_BYTES)
            tries = tries_left(tx, key, user.name, settings)
            return ComponentDetail(
                **dict(summary),
                versions=versions[::-1],
                history=history[::-1],
                has_more=len(versions) < len(seen) or len(history) < len(moves),
                stack=[rung.version for rung in rungs(tx, key)],
                held_out_cases=len(casebook.held_out(tx, key, None)) if user.is_operator else None,
                tries_left=tries.own,
                total_tries_left=tries.total,
            )

        await self._meter.flush()
        return await self._store.read(read)

    async def cases(self, key: Key, cursor: str | None) -> tuple[list[CaseEntry], str | None]:
        """Return a page of inherited and held-out cases. Only operators may be shown it."""

        def read(tx: Transaction) -> tuple[list[CaseEntry], str | None]:
            component_row(tx, key)
            gone = casebook.retired(tx, key)
            known: dict[str, tuple[Literal["inherited", "held_out"], CaseOrigin]] = {
                **dict.fromkeys(casebook.ever_inherited(tx, key), ("inherited", "author")),
                **{each: ("held_out", origin) for each, origin in casebook.ever_held_out(tx, key).items()},
            }

            def entry(case_id: str) -> CaseEntry:
                (role, origin), body = known[case_id], casebook.load(tx, case_id).body
                case = body if len(canonical(body).encode()) <= MAX_SHOWN_CASE_BYTES else None
                return CaseEntry(
                    case_id=case_id, role=role, origin=origin, case=case, retired=gone.get(case_id)
                )

            ids = sorted(each for each in known if each >= (cursor or ""))
            page = fitting(map(entry, ids))
            return page, ids[len(page)] if len(page) < len(ids) else None

        return await self._store.read(read)

    async def inherited(self, key: Key, user: User, limit: int) -> tuple[list[Case], int]:
        """Return the first few cases that a revision must pass, and how many this user may not see."""

        def read(tx: Transaction) -> tuple[list[Case], int]:
            case_ids = casebook.inherited(tx, key)
            hidden = hidden_from(tx, key, case_ids, user)
            shown = [each for each in case_ids if each not in hidden][:limit]
            return [casebook.load(tx, each) for each in shown], len(hidden)

        return await self._store.read(read)

    async def calls(self, key: Key, user: User, only: str | None) -> list[RecordedCall]:
        await self._meter.flush()
        return await visible_calls(self._store, key, user, only)


def version_states(tx: Transaction, key: Key) -> dict[str, VersionState]:
    """Return where each version that has ever been live stands now."""
    rows = tx.all("SELECT digest, popped FROM stack WHERE component = ? ORDER BY pushed", (key.id,))
    states: dict[str, VersionState] = {row["digest"]: "rolled_back" for row in rows}
    standing = [row["digest"] for row in rows if row["popped"] is None]
    for digest in standing:
        states[digest] = "live" if digest == standing[-1] else "superseded"
    return states


def summarize(row: Row, states: dict[str, VersionState], user: User) -> VersionSummary | None:
    """Describe a row of `VERSION_FACTS`, or return `None` if this user may not know of it."""
    version, submission = version_outline(row), Submission.model_validate_json(row["submission"])
    is_theirs = may_follow(user, submission.author)
    if not (is_theirs or may_follow(user, version.author) or version.digest in states):
        return None
    rejection = row["rejection"] and json.loads(row["rejection"])
    return VersionSummary(
        version=version.version,
        digest=version.digest,
        verdict=row["verdict"],
        state="rejected" if rejection else states.get(version.digest, "proposed"),
        description=json.loads(row["contract"])["description"] if row["contract"] else version.description,
        mutates=version.mutates,
        grants=version.grants,
        granted=bool(row["granted"]),
        author=as_seen_by(user, version.author),
        reason=submission.reason if is_theirs else "",
        rejection=rejection,
        created_at=version.created_at,
    )


def may_follow(user: User, author: Author) -> bool:
    """Whether a user may see an author's reasons and sessions."""
    return user.is_operator or user.name == author.name


def as_seen_by(user: User, author: Author) -> Author:
    return author if may_follow(user, author) else Author(name=author.name, kind=author.kind)


def _summary(tx: Transaction, component: Row, user: User) -> ComponentSummary | None:
    key = Key.parse(component["id"])
    states = version_states(tx, key)
    rows = tx.all(
        f"SELECT {VERSION_FACTS} WHERE component = ? ORDER BY number DESC LIMIT ?", (key.id, MAX_TIMELINE)
    )
    latest = next((each for row in rows if (each := summarize(row, states, user))), None)
    if latest is None and not user.is_operator:
        return None
    top = tx.one(
        "SELECT digest, calls FROM stack WHERE component = ? AND popped IS NULL ORDER BY pushed DESC LIMIT 1",
        (key.id,),
    )
    live_row = top and tx.one(f"SELECT {VERSION_FACTS} WHERE versions.digest = ?", (top["digest"],))
    live = summarize(live_row, states, user) if live_row else None
    shown = live or latest
    (used,) = tx.all(
        "SELECT SUM(calls) AS calls, MAX(last_ms) AS last_ms FROM component_usage "
        "JOIN versions USING (digest) WHERE component = ?",
        (key.id,),
    )
    return ComponentSummary(
        kind=key.kind,
        name=key.name,
        description=shown.description if shown else "",
        live=live.digest if live else None,
        live_version=live.version if live else None,
        latest_version=latest.version if latest else 0,
        author=shown.author if shown else None,
        locked=bool(component["locked"]),
        flag=component["flag"] and ComponentFlag.model_validate_json(component["flag"]),
        probation_left=max(0, PROBATION_CALLS - top["calls"]) if top else 0,
        calls=int(used["calls"] or 0),
        last_used_at=used["last_ms"] and timestamp(used["last_ms"]),
    )
