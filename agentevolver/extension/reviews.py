"""What a reviewer reads: the inbox, one version's evidence, and diffs."""

from collections.abc import Mapping

from agentevolver.capability import OPERATOR, NotFound, User, compute_in_thread
from agentevolver.component import (
    MAX_REASON_CHARS,
    Author,
    ComponentFlag,
    Components,
    Key,
    Permits,
    StoredVerification,
    UsageMeter,
    Verification,
    Version,
    VersionStatus,
    clip,
    counted,
    fitting,
    flagged_components,
    last_rollback,
    latest_verification,
    live_digest,
    load_version,
    no_such_version,
    obstacle,
    read_stack,
    version_status,
    waiting_versions,
    with_replay_results,
)
from agentevolver.gate import request_behind, unreplayed_calls, with_differences, without_private
from agentevolver.store import Transaction

from .diffs import diff_lines
from .history import has_changes_requested, last_promotion, last_refusal
from .reports import as_seen_by, may_follow, summarize, version_states
from .types import InboxEntry, VersionReview, VersionSummary

MAX_INBOX = 200
CODE_KINDS = ("tool", "environment")
MAX_DIFF_BYTES = 350_000


class Reviews:
    def __init__(self, components: Components, permits: Permits, meter: UsageMeter) -> None:
        self._meter = meter
        self._permits = permits
        self._store = components.store

    async def inbox(self, hidden: Mapping[Key, str]) -> list[InboxEntry]:
        def read(tx: Transaction) -> list[InboxEntry]:
            entries = [_waiting(tx, status) for status in waiting_versions(tx, MAX_INBOX)]
            entries += [_flagged(tx, key, flag) for key, flag in flagged_components(tx, MAX_INBOX)]
            entries += [entry for key, why in hidden.items() if (entry := _hidden(tx, key, why))]
            return fitting(sorted(entries, key=lambda entry: entry.at, reverse=True))

        await self._meter.flush()
        return await self._store.read(read)

    async def review(self, key: Key, digest: str, user: User) -> VersionReview:
        def read(tx: Transaction) -> VersionReview:
            summary = _summary(tx, key, digest, user)
            latest = latest_verification(tx, digest)
            if latest is None:
                raise NotFound(f"The gate has not finished with version {summary.version}. Verify it.")
            live = next(reversed(read_stack(tx, key)), None)
            error = None if summary.state == "live" else obstacle(tx, key, digest)
            version = version_status(tx, key, digest).outline
            waits = user.is_operator and summary.state in ("proposed", "rolled_back")
            unreplayed = len(unreplayed_calls(tx, latest)) if waits else 0
            return VersionReview(
                summary=summary,
                verification=_noting_new_calls(_as_shown(tx, latest.verification, user), unreplayed),
                live=live.digest if live else None,
                live_version=live.version if live else None,
                diff="",
                asks=self._permits.in_words(version) if version.kind in CODE_KINDS else [],
                unset_secrets=self._permits.unset_secrets(version) if user.is_operator else [],
                obstacle=error.message if error else None,
                stale=bool(error and error.details.get("stale")),
                cautions=_cautions(tx, latest, unreplayed),
                unreplayed=unreplayed,
                rollback=last_rollback(tx, key, digest),
                refusal=last_refusal(tx, key, digest) if user.is_operator else None,
                promotion=last_promotion(tx, key, digest),
            )

        await self._meter.flush()
        review = await self._store.read(read)
        return review.model_copy(update={"diff": await self._diff(key, review.live, digest, user)})

    async def source(self, key: Key, digest: str | None, user: User) -> Version:
        """Return a version with its files, by default the live one."""

        def read(tx: Transaction) -> Version:
            chosen = digest or live_digest(tx, key)
            if chosen is None:
                raise NotFound(f"No version of the {key} is live. Say which version you mean.")
            return load_version(tx, key, _summary(tx, key, chosen, user).digest)

        return await self._store.read(read)

    async def diff(self, key: Key, digest: str, against: str | None, user: User) -> str:
        before = against or await self._store.read(lambda tx: live_digest(tx, key))
        return await self._diff(key, before, digest, user)

    async def _diff(self, key: Key, before: str | None, after: str, user: User) -> str:
        old = (await self.source(key, before, user)).files if before else {}
        new = (await self.source(key, after, user)).files
        return await compute_in_thread(_within_a_frame, await diff_lines(old, new))


def _within_a_frame(lines: list[str]) -> str:
    """A diff that is too long is cut at a hunk, and says so."""
    kept = fitting(lines, MAX_DIFF_BYTES)
    if len(kept) == len(lines):
        return "".join(lines)
    last_hunk = max((place for place, line in enumerate(kept) if line.startswith("@@")), default=0)
    return "".join(kept[:last_hunk]) + "\\ The rest is too long to show. Read the source.\n"


def _summary(tx: Transaction, key: Key, digest: str, user: User) -> VersionSummary:
    status = version_status(tx, key, digest)
    summary = summarize(status, version_states(tx, key), user)
    if summary is None:
        raise no_such_version(key, digest)
    author = status.submission.author
    return summary.model_copy(update={"reason": _why(tx, summary.reason, author, user)})


def _why(tx: Transaction, reason: str, author: Author, user: User) -> str:
    """Return the author's reason or, as agents seldom give one, the request that it was working on."""
    if not may_follow(user, author):
        return ""
    return clip(reason or request_behind(tx, author, for_a_person=True), MAX_REASON_CHARS)


def _as_shown(tx: Transaction, verification: Verification, user: User) -> Verification:
    shown = (
        with_differences(tx, with_replay_results(tx, verification))
        if user.is_operator
        else verification.without_secrets()
    )
    shown = without_private(tx, shown, user)
    reason = _why(tx, verification.reason, verification.author, user)
    author = as_seen_by(user, verification.author)
    return shown.model_copy(update={"author": author, "reason": reason})


def _noting_new_calls(verification: Verification, unreplayed: int) -> Verification:
    if not unreplayed:
        return verification
    note = f"Not replayed yet: {counted(unreplayed, 'call')} recorded since."
    replay = verification.check("replay")
    return verification.with_check("replay", detail=f"{replay.detail} {note}" if replay.total else note)


def _cautions(tx: Transaction, latest: StoredVerification, unreplayed: int) -> list[str]:
    """Say what a verdict leaves out, the gravest first."""
    verification = latest.verification
    if verification.verdict == "failed" or verification.contract is None:
        return []
    changed = sum(check.changed for check in verification.checks)
    is_code = verification.kind in CODE_KINDS
    changes = f"{counted(changed, 'answer')} changed" if is_code else f"{counted(changed, 'task')} to judge"
    cautions = {
        "Rolled back before": last_rollback(tx, verification.key, verification.digest),
        "Still crashes": verification.check("replay").unfixed,
        changes: changed,
        f"{counted(unreplayed, 'new call')} to replay": unreplayed,
        "Checked only by its author": verification.evidence == "author_only",
    }
    return [words for words, holds in cautions.items() if holds]


def _waiting(tx: Transaction, status: VersionStatus) -> InboxEntry:
    key = status.outline.key
    summary = _summary(tx, key, status.outline.digest, OPERATOR)
    error, latest = obstacle(tx, key, summary.digest), latest_verification(tx, summary.digest)
    live = next(reversed(read_stack(tx, key)), None)
    cautions = _cautions(tx, latest, len(unreplayed_calls(tx, latest))) if latest else []
    return InboxEntry(
        kind=key.kind,
        name=key.name,
        **summary.model_dump(include={"version", "digest", "description", "reason"}),
        needs=status.waits_for,
        evidence=latest.verification.evidence if latest else None,
        cautions=["Changes requested"] * has_changes_requested(tx, key, summary.digest) + cautions,
        author=status.submission.author,
        live_version=live.version if live else None,
        stale=bool(error and error.details.get("stale")),
        at=summary.created_at,
    )


def _flagged(tx: Transaction, key: Key, flag: ComponentFlag) -> InboxEntry:
    caution = "Crashed while live" if flag.cause == "crash" else "Fails a held-out case"
    return _needing_attention(tx, key, flag.digest, caution, flag.reason).model_copy(update={"at": flag.at})


def _hidden(tx: Transaction, key: Key, why: str) -> InboxEntry | None:
    digest = live_digest(tx, key)
    return _needing_attention(tx, key, digest, "Hidden", why) if digest else None


def _needing_attention(tx: Transaction, key: Key, digest: str, caution: str, reason: str) -> InboxEntry:
    summary = _summary(tx, key, digest, OPERATOR)
    return InboxEntry(
        kind=key.kind,
        name=key.name,
        **summary.model_dump(include={"version", "digest", "description", "author"}),
        needs="attention",
        cautions=[caution],
        reason=reason,
        live_version=summary.version,
        stale=False,
        at=summary.created_at,
    )
