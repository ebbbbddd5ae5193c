"""What people are shown about components."""

from collections.abc import Iterator
from typing import Literal, Protocol

from agentevolver.capability import Kind
from agentevolver.component import (
    Author,
    CaseOrigin,
    ComponentFlag,
    Dependent,
    Evidence,
    Grants,
    HistoryEntry,
    Json,
    Key,
    LineComment,
    Reach,
    Record,
    Verdict,
    Verification,
    VersionRef,
    counted,
)
from agentevolver.protocol import Result

VersionState = Literal["live", "superseded", "rolled_back", "rejected", "proposed"]
FolderState = Literal["live", "waiting", "failed", "unchecked"]
"""`unchecked`: it could not be read, or the gate could not be run."""


class ComponentSummary(Record):
    """One line of the list of components."""

    kind: Kind
    name: str
    description: str
    live: str | None
    live_version: int | None
    latest_version: int
    """0 while it has only held-out cases."""
    author: Author | None
    """Of the live version, or else the latest."""
    locked: bool
    flag: ComponentFlag | None
    hidden: str | None = None
    """Says what answers in place of the live version, such as a skill of its name in the home."""
    probation_left: int
    """How many more calls the live version is on probation for."""
    calls: int
    last_used_at: str | None


class VersionSummary(Record):
    """One version on a component's timeline."""

    version: int
    digest: str
    verdict: Verdict | None
    """Of its latest verification. Null until the gate has finished with it once."""
    state: VersionState
    """`superseded` is lower on the stack, where a rollback can reach it."""
    description: str
    mutates: bool | None
    grants: Grants
    granted: bool
    author: Author
    reason: str
    """Empty if none was given, and for a `user` who is not its author."""
    rejection: str | None
    created_at: str


class ComponentDetail(ComponentSummary):
    """A component with its timeline. Both lists are oldest first, and hold the newest that fit."""

    versions: list[VersionSummary]
    history: list[HistoryEntry]
    has_more: bool
    stack: list[int]
    """Version numbers, with the live one last. A rollback makes the one before it live."""
    held_out_cases: int | None
    """Only operators are told."""
    tries_left: int
    """Today's runs of its secret cases that are left to the caller and their agents."""
    total_tries_left: int
    """Those left to all authors together."""
    reach: Reach | None = None
    """Of the live version."""
    used_by: tuple[Dependent, ...] = ()


class HistoryItem(Record):
    """One thing that happened to a component."""

    seq_no: int
    """Of its event in the runtime's stream."""
    at: str
    action: str
    """`proposed`, `checked`, `examined`, `seconded`, `grant_refused`, `rejected`, `promoted`, `rolled_back`,
    `changes_requested`, `flagged`, or the `change` of an `extension.updated`."""
    version: int | None
    digest: str | None
    by: str | None
    """Null if the runtime did it."""
    detail: str


class ClosedEntry(VersionRef):
    """A decision on a version."""

    seq_no: int
    at: str
    action: str
    """`promoted`, `rejected`, `grant_refused` or `rolled_back`."""
    by: str | None
    detail: str


class ClosedPage(Record):
    entries: list[ClosedEntry]
    next_cursor: str | None


class Promotion(Record):
    """The last time that a version went live."""

    at: str
    by: str | None
    note: str
    replaced: str | None
    """The digest that was live until then. `extension.diff` against it is the change that was made."""
    replaced_version: int | None


class ChangeRequest(VersionRef):
    """What a reviewer asked to be changed in a version, and what came of it."""

    at: str
    by: str
    note: str
    comments: tuple[LineComment, ...]
    session_id: str
    task_id: str
    revision: VersionSummary | None
    """The newest version that its session has proposed."""
    working: bool = False
    """Its task has not ended, and has proposed nothing yet that did not fail."""


class ChangeRequests(Record):
    requests: list[ChangeRequest]
    """Oldest first."""


class VersionReview(Record):
    """Everything that a reviewer weighs."""

    summary: VersionSummary
    verification: Verification
    live: str | None
    live_version: int | None
    diff: str
    """Unified, from the live version to this one."""
    asks: list[str]
    """What its grants allow on this server, a sentence each."""
    reach: Reach | None = None
    """What it can do together with the tools that it uses."""
    unset_secrets: list[str]
    """Those of its secrets that have no value yet. Only operators are told."""
    obstacle: str | None
    """Why it cannot be promoted as things stand, or null if it can."""
    stale: bool
    """The live version or the cases have changed since it was checked; `extension.verify` cures that."""
    cautions: list[str]
    """What its verdict does not say, such as "Checked only by its author"."""
    unreplayed: int
    """Calls recorded since it was checked, which a promotion replays first. Only operators are told."""
    rollback: HistoryEntry | None
    """Who took it off the stack, and why."""
    refusal: HistoryItem | None
    """Its latest rejection, even if reopened, or another version's refused grant. For operators only."""
    promotion: Promotion | None = None


class InboxEntry(VersionRef):
    """Something that waits for an operator."""

    needs: Literal["promotion", "settlement", "grant", "retirement", "attention"]
    """`attention` is a live version that is flagged or hidden."""
    evidence: Evidence | None = None
    """Null for `attention`."""
    cautions: list[str]
    """As in its review. It is ready to promote only if there are none."""
    description: str
    reason: str
    author: Author
    live_version: int | None
    stale: bool
    at: str


class CaseEntry(Record):
    """A case that later versions must pass."""

    case_id: str
    role: Literal["inherited", "held_out"]
    origin: CaseOrigin
    case: Json | None
    """Null if it is too large to send."""
    retired: str | None
    """Why it is no longer in force."""


class FolderStatus(Record):
    """What came of the last save of one folder in `components/`."""

    path: str
    state: FolderState
    detail: str
    content: str | None = None
    """The hash of what was last given a verdict. The same content is not checked twice."""


FIGURES = ("steps", "tokens", "cost", "time")


class Effort(Result):
    """What some tasks took together. In a saving, a figure below zero is a loss."""

    tasks: int
    steps: float
    """Requests to a model."""
    tokens: float
    cost_usd: float | None
    """Null if a model had no price."""
    duration_ms: float

    def figures(self, divisor: int = 1) -> tuple[str, ...]:
        """Write the `FIGURES`."""
        usd = None if self.cost_usd is None else round(self.cost_usd / divisor, 4)
        return (
            f"{round(self.steps / divisor, 1):,.10g}",
            f"{round(self.tokens / divisor):,}",
            "-" if usd is None else f"{'-' * (usd < 0)}${abs(usd):,.4f}",
            f"{self.duration_ms / divisor / 1000:,.1f} s",
        )


class Payoff(Result):
    """What some work took before a component and with it. `learning` measures it."""

    kind: Kind
    name: str
    before: Effort
    """The tasks that did its work without it: at most the latest 100 of each suggestion."""
    with_it: Effort
    """The completed tasks that used it, each counted whole."""
    without_model: int
    """How many of those asked no model, as a schedule's call does."""
    writing: Effort
    """The tasks that wrote its versions, and all checking of them."""
    saved: Effort | None
    """The mean of `before` for each task with it, less `with_it` and `writing`. Null with no `before`."""

    def rows(self) -> Iterator[tuple[str, ...]]:
        """Yield a label and the `FIGURES` for each thing that was measured."""
        unasked = f", {self.without_model:,} with no model" * bool(self.without_model)
        for label, effort, note in (("Before it", self.before, ""), ("With it", self.with_it, unasked)):
            if effort.tasks:
                yield (
                    f"{label} (mean of {counted(effort.tasks, 'task')}{note})",
                    *effort.figures(effort.tasks),
                )
        yield f"Writing and checking it ({counted(self.writing.tasks, 'task')})", *self.writing.figures()
        if self.saved:
            yield "Saved so far", *self.saved.figures()


class Payoffs(Protocol):
    async def of(self, key: Key) -> Payoff:
        """Measure a component over every user's tasks."""
