"""What follows from a run of the gate, all in one transaction: the record, the draft, and the policy."""

from collections.abc import Mapping

from agentevolver.component import (
    Author,
    CaseStatus,
    EvolutionSettings,
    ExtensionVerified,
    Promotions,
    Verdict,
    Verification,
    Version,
    WaitsFor,
    announce,
    append_verification,
    earlier_waiting_versions,
    flag_failed_cases,
    live_digest,
    read_component,
    save_draft,
    set_waits_for,
    version_status,
)
from agentevolver.config import Config
from agentevolver.event import Log, stream_exists
from agentevolver.store import Transaction

from .policy import objection

_WAITS_FOR: dict[Verdict, WaitsFor] = {
    "passed": "promotion",
    "disputed": "settlement",
    "needs_grant": "grant",
}


class Verdicts:
    def __init__(self, log: Log, config: Config, promotions: Promotions) -> None:
        self._log = log
        self._config = config
        self._promotions = promotions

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
            **verification.ref,
            verdict=verification.verdict,
            evidence=verification.evidence,
            checks=checks,
            base=verification.base,
        )
        announce(self._log, tx, verified, verification.author)
        flag_failed_cases(self._log, tx, verification, _failed_held_out(verification))
        return verification

    def apply_policy(
        self,
        tx: Transaction,
        version: Version,
        verification: Verification,
        statuses: Mapping[str, CaseStatus],
        doubt: str | None,
    ) -> str | None:
        """Promote the version if the policy is `auto` and allows it. Return why it did not allow it."""
        settings = self._config.section(EvolutionSettings)
        if (
            settings.policy != "auto"
            or verification.verdict != "passed"
            or verification.base == version.digest
        ):
            return None
        if why := objection(
            tx, version, verification, statuses, trust_examiner=settings.trust_examiner, doubt=doubt
        ):
            return why
        self._promotions.push(tx, version.key, version.digest, None, "It passed the held-out cases.")
        return None


def is_fit_for_draft(tx: Transaction, verification: Verification) -> bool:
    key = verification.key
    return (
        verification.verdict in ("passed", "disputed")
        and version_status(tx, key, verification.digest).rejection is None
        and stream_exists(tx, verification.author.session_id)
        and not read_component(tx, key).locked
    )


def replaces_operators_version(tx: Transaction, verification: Verification) -> bool:
    """Whether, as a draft, anyone else's version would answer in place of one that an operator wrote."""
    live = live_digest(tx, verification.key)
    if live is None or live == verification.digest or verification.author.kind == "operator":
        return False
    return version_status(tx, verification.key, live).outline.author.kind == "operator"


def make_draft(tx: Transaction, verification: Verification, generation: int, *, by_author: bool) -> bool:
    """Let the author's session use a version that is fit for it. Return whether it can."""
    return is_fit_for_draft(tx, verification) and save_draft(
        tx, verification, generation, by_author=by_author
    )


def _failed_held_out(verification: Verification) -> int:
    return sum(
        each.origin == "operator"
        and (each.status == "failed" or bool(each.trials and not each.trials.passes))
        for each in verification.check("held_out_cases").cases
    )


def _file_in_inbox(tx: Transaction, verification: Verification) -> None:
    key, digest = verification.key, verification.digest
    waits_for = _WAITS_FOR.get(verification.verdict, "retirement" if verification.awaits_retirement else None)
    if live_digest(tx, key) == digest or version_status(tx, key, digest).rejection is not None:
        waits_for = None
    if waits_for:
        _drop_earlier_attempts(tx, verification)
    set_waits_for(tx, digest, waits_for)


def _drop_earlier_attempts(tx: Transaction, latest: Verification) -> None:
    """Take the same author's lower versions out of the inbox. They can still be promoted."""
    for earlier in earlier_waiting_versions(tx, latest.key, latest.version):
        if _writer(earlier.submission.author) == _writer(latest.author):
            set_waits_for(tx, earlier.outline.digest, None)


def _writer(author: Author) -> object:
    return author.session_id or (author.name, author.kind)
