"""Cases, what the gate's checks made of them, and whether anyone but its author has tested a version."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field

from agentevolver.broker import Exchange

from .types import Author, Contract, Json, Record, VersionRef

Verdict = Literal["passed", "failed", "disputed", "needs_grant"]
Evidence = Literal["author_only", "independent"]
CheckName = Literal[
    "contract", "own_cases", "inherited_cases", "dependents", "held_out_cases", "replay", "second_opinions"
]
CheckStatus = Literal["passed", "failed", "disputed", "skipped"]
CaseStatus = Literal["passed", "failed", "disputed", "changed", "noted", "fixed", "unfixed", "skipped"]
CaseOrigin = Literal["author", "operator", "examiner", "recorded", "earlier_run", "hidden_run"]
"""A run is a task that did a tool's work before there was one. Its author never saw a `hidden_run`."""

SECRET_CHECKS: tuple[CheckName, ...] = ("held_out_cases", "replay", "second_opinions")
CHECKS: tuple[CheckName, ...] = ("contract", "own_cases", "inherited_cases", "dependents", *SECRET_CHECKS)
RUNS: tuple[CaseOrigin, ...] = ("earlier_run", "hidden_run")
DISPUTABLE: tuple[CaseOrigin, ...] = ("examiner", *RUNS)
"""Cases that may be wrong themselves, so that a person rules where a version differs."""
# Not `replay`, which shows what has changed and never what is right.
_INDEPENDENT_CHECKS = ("held_out_cases", "second_opinions")


@dataclass(frozen=True, slots=True)
class Case:
    """An input and what is expected of it. The id is the hash of the body's canonical JSON."""

    id: str
    body: Json
    origin: CaseOrigin = "author"
    reads_for: str | None = None
    """The author whose own case it is. Only then may a read that has no answer go out, to be kept."""
    answers: tuple[Exchange, ...] = ()
    """Kept or recorded exchanges, which answer its requests besides the `http` in its body."""


class Trials(Record):
    """How a task went over several runs, with the candidate and with what is live."""

    runs: int
    passes: int
    live_passes: int
    tokens: int
    live_tokens: int
    loads: int | None = None
    """In how many of the runs the skill was loaded at all."""


class SourceAnswer(Record):
    """What the examiner or a second author makes of an input."""

    source: str
    answer: str
    agrees: bool
    """With the version that was checked."""


class CaseResult(Record):
    """One case beside what happened. The three texts are for reading, and long ones are cut."""

    case_id: str
    status: CaseStatus
    """`changed` and `noted` fail nothing, and are for the reviewer to judge. Nor does a recorded crash that
    is `unfixed`."""
    origin: CaseOrigin = "author"
    given: str = ""
    expected: str = ""
    actual: str = ""
    detail: str = ""
    """Where the two first differ, or a traceback."""
    answers: tuple[SourceAnswer, ...] = ()
    """Where second authors were asked, the answers of all independent sources."""
    trials: Trials | None = None
    requests: tuple[str, ...] = ()
    """What it asked of its hosts, a line each."""
    request_changes: tuple[str, ...] = ()
    """How those differ from the requests that an earlier version made, a line each."""


class Check(Record):
    """One of the gate's checks."""

    name: CheckName
    status: CheckStatus
    detail: str
    total: int = 0
    """How many cases it had. An author is told 0 for the secret checks."""
    failures: int = 0
    changed: int = 0
    unfixed: int = 0
    """How many recorded crashes happen again."""
    cases: tuple[CaseResult, ...] = ()
    """As many as fit, failures first. Only `extension.review` shows those of the secret checks."""


class Verification(VersionRef):
    """The record of one run of the gate."""

    verification_id: int
    verdict: Verdict
    evidence: Evidence = "author_only"
    """`independent` if something that its author did not write has tested it, such as a held-out case."""
    checks: tuple[Check, ...]
    base: str | None
    """The digest that was live."""
    contract: Contract | None
    sandbox: str
    packages: tuple[str, ...]
    """The versions that its requirements resolved to."""
    author: Author
    reason: str
    retire: tuple[str, ...]
    """The ids of inherited cases that the author asks an operator to retire."""
    similar: tuple[str, ...]
    """Live components that seem to do the same job."""
    used: dict[str, str] = Field(default_factory=dict)
    """The digest of each component below it that it was checked with, by `kind/name`."""
    dependents: tuple[str, ...] = ()
    """The digests of the live versions above it whose cases it met."""
    created_at: str

    def check(self, name: CheckName) -> Check:
        return next(check for check in self.checks if check.name == name)

    def with_check(self, name: CheckName, **fields: object) -> Self:
        """Return a copy in which these fields of one check are replaced."""
        checks = (each.model_copy(update=fields) if each.name == name else each for each in self.checks)
        return self.model_copy(update={"checks": tuple(checks)})

    @property
    def awaits_retirement(self) -> bool:
        """Whether it failed on inherited cases alone, and its author has asked that some be retired."""
        failed = [check.name for check in self.checks if check.status == "failed"]
        return bool(self.retire) and failed == ["inherited_cases"]

    def without_secrets(self) -> Self:
        """Return what an author may know: of the secret checks, only how many cases went wrong."""
        checks = tuple(
            check.model_copy(update={"cases": (), "total": 0}) if check.name in SECRET_CHECKS else check
            for check in self.checks
        )
        return self.model_copy(update={"checks": checks})


class ProposalReport(Verification):
    """What an author is told."""

    live: str | None
    """The digest that is live now. It is this one if the policy promoted it."""
    draft: bool
    """Whether the author's session can use it now."""
    approval_id: str | None = None
    """The approval that was raised for its grants, or for a draft over an operator's own version."""
    notes: tuple[str, ...] = ()
    """Advice, such as which component to revise instead, or why this version was rejected before."""


def evidence_of(checks: Iterable[Check]) -> Evidence:
    tested = any(check.name in _INDEPENDENT_CHECKS and _tested_it(check) for check in checks)
    return "independent" if tested else "author_only"


def _tested_it(check: Check) -> bool:
    # A task that was done without loading the skill says nothing of the skill.
    unread = bool(check.cases) and all(case.trials and case.trials.loads == 0 for case in check.cases)
    return check.status != "skipped" and check.total > 0 and not unread
