"""What a reviewer reads: the inbox, one version's evidence, and diffs."""

import asyncio
import difflib
from collections.abc import Iterator, Mapping

from agentevolver.capability import OPERATOR, NotFound, User
from agentevolver.store import Row, Transaction

from . import stack
from .canonical import clip, fitting
from .ledger import (
    Ledger,
    latest_verification,
    load_version,
    no_such_version,
    request_behind,
    with_replay_results,
)
from .privacy import without_private
from .reports import VERSION_FACTS, as_seen_by, may_follow, summarize, version_states
from .types import MAX_REASON_CHARS, Author, Key, Submission, Verification, Version
from .views import ComponentFlag, InboxEntry, VersionReview, VersionSummary

MAX_INBOX = 200
MAX_DIFF_BYTES = 350_000


class Reviews:
    def __init__(self, ledger: Ledger) -> None:
        self._store = ledger.store

    async def inbox(self) -> list[InboxEntry]:
        def read(tx: Transaction) -> list[InboxEntry]:
            waiting = tx.all(
                "SELECT component, digest, waits_for, submission FROM versions WHERE waits_for IS NOT NULL "
                "ORDER BY verification DESC LIMIT ?",
                (MAX_INBOX,),
            )
            flagged = tx.all("SELECT id, flag FROM components WHERE flag IS NOT NULL LIMIT ?", (MAX_INBOX,))
            entries = [*(_waiting(tx, row) for row in waiting), *(_flagged(tx, row) for row in flagged)]
            return fitting(sorted(entries, key=lambda entry: entry.at, reverse=True))

        return await self._store.read(read)

    async def review(self, key: Key, digest: str, user: User) -> VersionReview:
        def read(tx: Transaction) -> VersionReview:
            summary = _summary(tx, key, digest, user)
            row = latest_verification(tx, digest)
            if row is None:
                raise NotFound(f"The gate has not finished with version {summary.version}. Verify it.")
            live = next(reversed(stack.rungs(tx, key)), None)
            error = None if summary.state == "live" else stack.obstacle(tx, key, digest)
            return VersionReview(
                summary=summary,
                verification=_as_shown(tx, Verification.model_validate_json(row["record"]), user),
                live=live.digest if live else None,
                live_version=live.version if live else None,
                diff="",
                obstacle=error.message if error else None,
                stale=bool(error and error.details.get("stale")),
            )

        review = await self._store.read(read)
        return review.model_copy(update={"diff": await self._diff(key, review.live, digest, user)})

    async def source(self, key: Key, digest: str | None, user: User) -> Version:
        """Return a version with its files, by default the live one."""

        def read(tx: Transaction) -> Version:
            chosen = digest or stack.live_digest(tx, key)
            if chosen is None:
                raise NotFound(f"No version of the {key} is live. Say which version you mean.")
            return load_version(tx, key, _summary(tx, key, chosen, user).digest)

        return await self._store.read(read)

    async def diff(self, key: Key, digest: str, against: str | None, user: User) -> str:
        before = against or await self._store.read(lambda tx: stack.live_digest(tx, key))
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
    row = tx.one(f"SELECT {VERSION_FACTS} WHERE component = ? AND versions.digest = ?", (key.id, digest))
    summary = summarize(row, version_states(tx, key), user) if row else None
    if row is None or summary is None:
        raise no_such_version(key, digest)
    author = Submission.model_validate_json(row["submission"]).author
    return summary.model_copy(update={"reason": _why(tx, summary.reason, author, user)})


def _why(tx: Transaction, reason: str, author: Author, user: User) -> str:
    """Return the author's reason or, as agents seldom give one, the request that it was working on."""
    return clip(reason or request_behind(tx, author), MAX_REASON_CHARS) if may_follow(user, author) else ""


def _as_shown(tx: Transaction, verification: Verification, user: User) -> Verification:
    shown = with_replay_results(tx, verification) if user.is_operator else verification.without_secrets()
    shown = without_private(tx, shown, user)
    reason = _why(tx, verification.reason, verification.author, user)
    author = as_seen_by(user, verification.author)
    return shown.model_copy(update={"author": author, "reason": reason})


def _waiting(tx: Transaction, row: Row) -> InboxEntry:
    key = Key.parse(row["component"])
    summary = _summary(tx, key, row["digest"], OPERATOR)
    error = stack.obstacle(tx, key, summary.digest)
    live = next(reversed(stack.rungs(tx, key)), None)
    return InboxEntry(
        kind=key.kind,
        name=key.name,
        **summary.model_dump(include={"version", "digest", "description", "reason"}),
        needs=row["waits_for"],
        author=Submission.model_validate_json(row["submission"]).author,
        live_version=live.version if live else None,
        stale=bool(error and error.details.get("stale")),
        at=summary.created_at,
    )


def _flagged(tx: Transaction, row: Row) -> InboxEntry:
    key, flag = Key.parse(row["id"]), ComponentFlag.model_validate_json(row["flag"])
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
