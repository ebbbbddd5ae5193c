"""What a reviewer reads: the inbox, one version's evidence, and diffs."""

import asyncio
import difflib
from collections.abc import Iterator, Mapping

from agentevolver.capability import OPERATOR, NotFound, User
from agentevolver.component import (
    MAX_REASON_CHARS,
    Author,
    ComponentFlag,
    Components,
    Key,
    Permits,
    Verification,
    Version,
    VersionStatus,
    clip,
    fitting,
    flagged_components,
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
from agentevolver.gate import request_behind, with_differences, without_private
from agentevolver.store import Transaction

from .reports import as_seen_by, may_follow, summarize, version_states
from .types import InboxEntry, VersionReview, VersionSummary

MAX_INBOX = 200
CODE_KINDS = ("tool", "environment")
MAX_DIFF_BYTES = 350_000


class Reviews:
    def __init__(self, components: Components, permits: Permits) -> None:
        self._permits = permits
        self._store = components.store

    async def inbox(self) -> list[InboxEntry]:
        def read(tx: Transaction) -> list[InboxEntry]:
            entries = [_waiting(tx, status) for status in waiting_versions(tx, MAX_INBOX)]
            entries += [_flagged(tx, key, flag) for key, flag in flagged_components(tx, MAX_INBOX)]
            return fitting(sorted(entries, key=lambda entry: entry.at, reverse=True))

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
            return VersionReview(
                summary=summary,
                verification=_as_shown(tx, latest.verification, user),
                live=live.digest if live else None,
                live_version=live.version if live else None,
                diff="",
                asks=self._permits.in_words(version) if version.kind in CODE_KINDS else [],
                unset_secrets=self._permits.unset_secrets(version) if user.is_operator else [],
                obstacle=error.message if error else None,
                stale=bool(error and error.details.get("stale")),
            )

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
        return await asyncio.to_thread(unified_diff, old, new)


def unified_diff(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """Return a diff that `git apply` reads. One too long for a frame is cut at a hunk, and says so."""
    lines = [line for name in sorted({*old, *new}) for line in _file_diff(name, old.get(name), new.get(name))]
    kept = fitting(lines, MAX_DIFF_BYTES)
    if len(kept) == len(lines):
        return "".join(lines)
    last_hunk = max((place for place, line in enumerate(kept) if line.startswith("@@")), default=0)
    return "".join(kept[:last_hunk]) + "\\ The rest is too long to show. Read the source.\n"


def _file_diff(name: str, old: str | None, new: str | None) -> Iterator[str]:
    if old == new:
        return
    yield f"diff --git a/{name} b/{name}\n"
    if old is None or new is None:
        yield f"{'new' if old is None else 'deleted'} file mode 100644\n"
    labels = ("/dev/null" if old is None else f"a/{name}", "/dev/null" if new is None else f"b/{name}")
    for line in difflib.unified_diff(_lines(old), _lines(new), *labels):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _lines(text: str | None) -> list[str]:
    # Not `splitlines`, which also breaks at characters that Python and git keep within a line.
    *whole, last = (text or "").split("\n")
    return [*(f"{line}\n" for line in whole), *([last] if last else [])]


def _summary(tx: Transaction, key: Key, digest: str, user: User) -> VersionSummary:
    status = version_status(tx, key, digest)
    summary = summarize(status, version_states(tx, key), user)
    if summary is None:
        raise no_such_version(key, digest)
    author = status.submission.author
    return summary.model_copy(update={"reason": _why(tx, summary.reason, author, user)})


def _why(tx: Transaction, reason: str, author: Author, user: User) -> str:
    """Return the author's reason or, as agents seldom give one, the request that it was working on."""
    return clip(reason or request_behind(tx, author), MAX_REASON_CHARS) if may_follow(user, author) else ""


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


def _waiting(tx: Transaction, status: VersionStatus) -> InboxEntry:
    key = status.outline.key
    summary = _summary(tx, key, status.outline.digest, OPERATOR)
    error = obstacle(tx, key, summary.digest)
    live = next(reversed(read_stack(tx, key)), None)
    return InboxEntry(
        kind=key.kind,
        name=key.name,
        **summary.model_dump(include={"version", "digest", "description", "reason"}),
        needs=status.waits_for,
        author=status.submission.author,
        live_version=live.version if live else None,
        stale=bool(error and error.details.get("stale")),
        at=summary.created_at,
    )


def _flagged(tx: Transaction, key: Key, flag: ComponentFlag) -> InboxEntry:
    summary = _summary(tx, key, flag.digest, OPERATOR)
    return InboxEntry(
        kind=key.kind,
        name=key.name,
        **summary.model_dump(include={"version", "digest", "description", "author"}),
        needs="attention",
        reason=flag.reason,
        live_version=flag.version,
        stale=False,
        at=flag.at,
    )
