"""Which recorded calls a version is given, and what a crash on one of them means."""

from collections.abc import Sequence

from agentevolver.component import (
    Case,
    CaseResult,
    Key,
    StoredVerification,
    Version,
    latest_verification,
    live_digest,
    load_case,
    recorded_crashes,
    replayable_calls,
)
from agentevolver.store import Transaction

from .types import Bench


def calls_to_replay(tx: Transaction, key: Key) -> list[str]:
    """Return the calls' ids. The crashes come last, since after one time-out a bench runs nothing more."""
    return [*replayable_calls(tx, key), *recorded_crashes(tx, key)]


def unreplayed_calls(tx: Transaction, latest: StoredVerification) -> list[str]:
    """Return the calls that were recorded after a version which could go live had been checked."""
    verification = latest.verification
    if verification.verdict == "failed" or verification.contract is None:
        return []
    return [each for each in calls_to_replay(tx, verification.key) if each not in latest.statuses]


class Replay:
    """Recorded calls, read at one moment."""

    def __init__(self, tx: Transaction, version: Version, call_ids: Sequence[str]) -> None:
        self.calls: list[Case] = [load_case(tx, each, "recorded") for each in call_ids]
        digest = live_digest(tx, version.key)
        live = latest_verification(tx, digest) if digest and digest != version.digest else None
        self._fixed = {each for each, status in live.statuses.items() if status == "fixed"} if live else set()

    @property
    def answered(self) -> list[Case]:
        return [each for each in self.calls if each.body["outcome"] != "crashed"]

    async def run(self, bench: Bench) -> list[CaseResult]:
        """A crash that the live version shares blocks nothing. One that it has fixed may not come back."""
        results = [await bench.run(each) for each in self.calls]
        return [
            each.model_copy(update={"status": "failed"})
            if each.status == "unfixed" and each.case_id in self._fixed
            else each
            for each in results
        ]
