"""Lists and timelines. A `user` is shown the versions that have been live and their own."""

from typing import Literal

from agentevolver.capability import Kind, NotFound, User
from agentevolver.component import (
    PROBATION_CALLS,
    Author,
    Case,
    CaseOrigin,
    Components,
    ComponentStatus,
    EvolutionSettings,
    Key,
    RecordedCall,
    UsageMeter,
    VersionStatus,
    canonical,
    ever_held_out_cases,
    ever_inherited_cases,
    fitting,
    held_out_cases,
    hidden_from,
    inherited_cases,
    latest_versions,
    list_components,
    load_case,
    promoted_versions,
    read_component,
    read_history,
    read_stack,
    retired_cases,
    total_usage,
    version_status,
    visible_calls,
)
from agentevolver.config import Config
from agentevolver.event import timestamp
from agentevolver.gate import tries_left
from agentevolver.store import Transaction

from .types import CaseEntry, ComponentDetail, ComponentSummary, VersionState, VersionSummary

PAGE_COMPONENTS = 100
MAX_TIMELINE = 1000
MAX_TIMELINE_BYTES = 400_000
MAX_SHOWN_CASE_BYTES = 200_000


class Reports:
    def __init__(self, components: Components, config: Config, meter: UsageMeter) -> None:
        self._store = components.store
        self._config = config
        self._meter = meter

    async def components(
        self, user: User, kind: Kind | None, cursor: str | None
    ) -> tuple[list[ComponentSummary], str | None]:
        def read(tx: Transaction) -> tuple[list[ComponentSummary], str | None]:
            listed = list_components(tx, kind, cursor or "", PAGE_COMPONENTS + 1)
            found = [_summary(tx, each, user) for each in listed[:PAGE_COMPONENTS]]
            next_cursor = listed[-1].key.id if len(listed) > PAGE_COMPONENTS else None
            return [each for each in found if each], next_cursor

        await self._meter.flush()
        return await self._store.read(read)

    async def get(self, key: Key, user: User, before_version: int, before_generation: int) -> ComponentDetail:
        settings = self._config.section(EvolutionSettings)

        def read(tx: Transaction) -> ComponentDetail:
            summary = visible_summary(tx, key, user)
            statuses = latest_versions(tx, key, MAX_TIMELINE + 1, before_version)
            moves = read_history(tx, key, before_generation, MAX_TIMELINE + 1)
            states = version_states(tx, key)
            seen = [each for status in statuses if (each := summarize(status, states, user))]
            versions = fitting(seen[:MAX_TIMELINE], MAX_TIMELINE_BYTES)
            history = fitting(moves[:MAX_TIMELINE], MAX_TIMELINE_BYTES)
            tries = tries_left(tx, key, user.name, settings)
            return ComponentDetail(
                **dict(summary),
                versions=versions[::-1],
                history=history[::-1],
                has_more=len(versions) < len(seen) or len(history) < len(moves),
                stack=[stacked.version for stacked in read_stack(tx, key)],
                held_out_cases=len(held_out_cases(tx, key, None)) if user.is_operator else None,
                tries_left=tries.own,
                total_tries_left=tries.total,
            )

        await self._meter.flush()
        return await self._store.read(read)

    async def cases(self, key: Key, cursor: str | None) -> tuple[list[CaseEntry], str | None]:
        """Return a page of inherited and held-out cases. Only operators may be shown it."""

        def read(tx: Transaction) -> tuple[list[CaseEntry], str | None]:
            read_component(tx, key)
            gone = retired_cases(tx, key)
            known: dict[str, tuple[Literal["inherited", "held_out"], CaseOrigin]] = {
                **dict.fromkeys(ever_inherited_cases(tx, key), ("inherited", "author")),
                **{each: ("held_out", origin) for each, origin in ever_held_out_cases(tx, key).items()},
            }

            def entry(case_id: str) -> CaseEntry:
                (role, origin), body = known[case_id], load_case(tx, case_id).body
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
            case_ids = inherited_cases(tx, key)
            hidden = hidden_from(tx, key, case_ids, user)
            shown = [each for each in case_ids if each not in hidden][:limit]
            return [load_case(tx, each) for each in shown], len(hidden)

        return await self._store.read(read)

    async def calls(self, key: Key, user: User, only: str | None) -> list[RecordedCall]:
        await self._meter.flush()
        return await self._store.read(lambda tx: visible_calls(tx, key, user, only))


def version_states(tx: Transaction, key: Key) -> dict[str, VersionState]:
    """Return where each version that has ever been live stands now."""
    promoted = promoted_versions(tx, key)
    states: dict[str, VersionState] = {digest: "rolled_back" for digest, _ in promoted}
    standing = [digest for digest, rolled_back in promoted if not rolled_back]
    for digest in standing:
        states[digest] = "live" if digest == standing[-1] else "superseded"
    return states


def summarize(status: VersionStatus, states: dict[str, VersionState], user: User) -> VersionSummary | None:
    """Describe a version, or return `None` if this user may not know of it."""
    version, submission = status.outline, status.submission
    is_theirs = may_follow(user, submission.author)
    if not (is_theirs or may_follow(user, version.author) or version.digest in states):
        return None
    return VersionSummary(
        version=version.version,
        digest=version.digest,
        verdict=status.verdict,
        state="rejected" if status.rejection else states.get(version.digest, "proposed"),
        description=(status.contract or version).description,
        mutates=version.mutates,
        grants=version.grants,
        granted=status.granted,
        author=as_seen_by(user, version.author),
        reason=submission.reason if is_theirs else "",
        rejection=status.rejection,
        created_at=version.created_at,
    )


def may_follow(user: User, author: Author) -> bool:
    """Whether a user may see an author's reasons and sessions."""
    return user.is_operator or user.name == author.name


def as_seen_by(user: User, author: Author) -> Author:
    return author if may_follow(user, author) else Author(name=author.name, kind=author.kind)


def visible_summary(tx: Transaction, key: Key, user: User) -> ComponentSummary:
    summary = _summary(tx, read_component(tx, key), user)
    if summary is None:
        raise NotFound(f"There is no evolved {key}.")
    return summary


def _summary(tx: Transaction, component: ComponentStatus, user: User) -> ComponentSummary | None:
    key = component.key
    states = version_states(tx, key)
    statuses = latest_versions(tx, key, MAX_TIMELINE)
    latest = next((each for status in statuses if (each := summarize(status, states, user))), None)
    if latest is None and not user.is_operator:
        return None
    top = next(reversed(read_stack(tx, key)), None)
    live = summarize(version_status(tx, key, top.digest), states, user) if top else None
    shown = live or latest
    calls, last_used_ms = total_usage(tx, key)
    return ComponentSummary(
        kind=key.kind,
        name=key.name,
        description=shown.description if shown else "",
        live=live.digest if live else None,
        live_version=live.version if live else None,
        latest_version=latest.version if latest else 0,
        author=shown.author if shown else None,
        locked=component.locked,
        flag=component.flag,
        probation_left=max(0, PROBATION_CALLS - top.calls) if top else 0,
        calls=calls,
        last_used_at=timestamp(last_used_ms) if last_used_ms else None,
    )
