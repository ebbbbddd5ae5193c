"""What follows from a run of the gate, all in one transaction: the record, the draft, and the policy."""

from collections.abc import Mapping

from agentevolver.config import Config
from agentevolver.event import Log, stream_exists
from agentevolver.store import Transaction

from .events import ExtensionVerified, announce
from .ledger import append_verification, component_row, version_outline, version_row
from .policy import objection
from .stack import Stacks, live_digest
from .types import Author, CaseStatus, EvolutionSettings, Submission, Verification, Version

_WAITS_FOR = {"passed": "promotion", "disputed": "settlement", "needs_grant": "grant"}


class Verdicts:
    def __init__(self, log: Log, config: Config, stacks: Stacks) -> None:
        self._log = log
        self._config = config
        self._stacks = stacks

    def record(
        self,
        tx: Transaction,
        findings: Verification,
        own_cases: tuple[str, ...],
        statuses: Mapping[str, CaseStatus],
    ) -> Verification:
        """Append a verification, put its version in the inbox if it belongs there, and announce it."""
        verification = append_verification(tx, findings, own_cases, statuses)
        _file_in_inbox(tx, verification)
        checks = tuple(
            each.model_copy(update={"cases": ()}) for each in verification.without_secrets().checks
        )
        verified = ExtensionVerified(
            **verification.ref, verdict=verification.verdict, checks=checks, base=verification.base
        )
        announce(self._log, tx, verified, verification.author)
        return verification

    def apply_policy(
        self,
        tx: Transaction,
        version: Version,
        verification: Verification,
        statuses: Mapping[str, CaseStatus],
    ) -> str | None:
        """Promote the version if the policy is `auto` and allows it. Return why it did not allow it."""
        settings = self._config.section(EvolutionSettings)
        if (
            settings.policy != "auto"
            or verification.verdict != "passed"
            or verification.base == version.digest
        ):
            return None
        if why := objection(tx, version, verification, statuses, trust_examiner=settings.trust_examiner):
            return why
        self._stacks.push(tx, version.key, version.digest, None, "It passed the held-out cases.")
        return None


def is_fit_for_draft(tx: Transaction, verification: Verification) -> bool:
    key = verification.key
    return (
        verification.verdict in ("passed", "disputed")
        and version_row(tx, key, verification.digest)["rejection"] is None
        and stream_exists(tx, verification.author.session_id)
        and not component_row(tx, key)["locked"]
    )


def displaces_an_operators(tx: Transaction, verification: Verification) -> bool:
    """Whether, as a draft, anyone else's version would answer in place of one that an operator wrote."""
    live = live_digest(tx, verification.key)
    if live is None or live == verification.digest or verification.author.kind == "operator":
        return False
    return version_outline(version_row(tx, verification.key, live)).author.kind == "operator"


def make_draft(tx: Transaction, verification: Verification, generation: int, *, by_author: bool) -> bool:
    """Let the author's session use a version that is fit for it. Return whether it can."""
    session_id, key = verification.author.session_id, verification.key
    if not is_fit_for_draft(tx, verification):
        return False
    # An operator's check of an old version must not displace what the author has written since.
    unless_older = "" if by_author else " WHERE drafts.number < excluded.number"
    return bool(
        tx.execute(
            "INSERT INTO drafts (stream, component, number, verification, generation) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (stream, component) DO UPDATE SET number = excluded.number, void = 0, "
            f"verification = excluded.verification, generation = excluded.generation{unless_older}",
            (session_id, key.id, verification.version, verification.verification_id, generation),
        )
    )


def _file_in_inbox(tx: Transaction, verification: Verification) -> None:
    key, digest = verification.key, verification.digest
    waits_for = _WAITS_FOR.get(verification.verdict, "retirement" if verification.awaits_retirement else None)
    if live_digest(tx, key) == digest or version_row(tx, key, digest)["rejection"] is not None:
        waits_for = None
    if waits_for:
        _drop_earlier_attempts(tx, verification)
    tx.execute("UPDATE versions SET waits_for = ? WHERE digest = ?", (waits_for, digest))


def _drop_earlier_attempts(tx: Transaction, latest: Verification) -> None:
    """Take the same author's lower versions out of the inbox. They can still be promoted."""
    for row in tx.all(
        "SELECT digest, submission FROM versions WHERE component = ? AND number < ? "
        "AND waits_for IS NOT NULL",
        (latest.key.id, latest.version),
    ):
        if _writer(Submission.model_validate_json(row["submission"]).author) == _writer(latest.author):
            tx.execute("UPDATE versions SET waits_for = NULL WHERE digest = ?", (row["digest"],))


def _writer(author: Author) -> object:
    return author.session_id or (author.name, author.kind)
