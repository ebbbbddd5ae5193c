"""What the gate needs to know about each kind of component."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import ClassVar

from agentevolver.capability import Context, Kind
from agentevolver.component import (
    Case,
    CaseResult,
    Contract,
    Json,
    Proposal,
    Requests,
    Submission,
    Version,
    VersionContent,
)
from agentevolver.workspace import Workspace

from .opinions import Comparison


@dataclass(frozen=True, slots=True)
class Viewpoint:
    """Which versions answer when a case's code calls other tools. By default, the live ones."""

    session_id: str | None = None
    """Whose drafts come first."""
    revision: tuple[Version, Contract] | None = None
    """Answers in place of its component's live version."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """A version on its way through the gate."""

    version: Version
    live: Version | None
    ctx: Context
    """Of the author, or of the operator who asked for the check."""
    resend: bool = False
    """An operator has asked that its inherited cases use the whole network, if it has that."""
    viewpoint: Viewpoint = Viewpoint()
    granted: bool = True
    """False for a version whose hosts are not granted yet. It is checked with nothing sent."""


CaseSource = Callable[[Candidate, Contract, Submission, Sequence[Case]], Awaitable[str | None]]
"""Adds held-out cases for a candidate that has passed these own cases, or says why it could not."""


@dataclass(frozen=True, slots=True)
class Panel:
    """The implementations that a candidate is compared with."""

    brief: str
    """The hash of what the second authors were told."""
    request: str
    sources: tuple[str, ...]
    """Each second author's reply."""
    cleared: Version | None
    """The latest version that an operator ruled right against them."""


class Bench(ABC):
    """Where one candidate is tried. It starts nothing until it is used, and leaves nothing behind."""

    @abstractmethod
    async def contract(self) -> Contract:
        """Load the version and describe it, or raise `Broken`."""

    @abstractmethod
    async def run(self, case: Case) -> CaseResult:
        """Run one case from a clean state. The version's code is never given what is expected."""

    def last_requests(self) -> Requests:
        """Return what the case that was run last asked of the version's hosts."""
        return Requests()

    async def compare(self, panel: Panel, cases: Sequence[Case]) -> list[Comparison]:
        """Run the version beside the panel, on the inputs of those cases that are not an operator's."""
        return []

    def informed(self, contract: Contract, own: Sequence[Case]) -> Contract:
        """Add to a contract what only the author's cases show."""
        return contract

    def shortfall(self, own: Sequence[Case]) -> str | None:
        """Say what the author's cases, which have just been run, lack for this kind of component."""
        return None

    def summary(self, results: Sequence[CaseResult]) -> str:
        """Say what the results come to as a whole. The author reads it, so no secret check has one."""
        return ""


class Family(ABC):
    """One kind of component."""

    kind: ClassVar[Kind]
    entry: ClassVar[str]
    """The file that every version has, and the name that a lone file is given."""
    runs_code: ClassVar[bool] = True
    """Whether checking or using a version executes its files."""
    examiner_guide: ClassVar[str | None] = None
    """How the examiner is to write cases. `None` leaves this kind unexamined."""
    second_author_guide: ClassVar[str | None] = None
    """How a second author is to write one. `None` leaves this kind without second opinions."""

    @abstractmethod
    def check_name(self, name: str) -> None:
        """Raise `InvalidRequest` for a name that is ill-formed or built in."""

    @abstractmethod
    async def read(self, proposal: Proposal) -> VersionContent:
        """Read a proposal whose files include `entry`. Leave faults in the files to `Bench.contract`."""

    @abstractmethod
    def parse_case(self, given: Json, workspace: Workspace | None) -> Json:
        """Return a case's body as it is stored, or raise `InvalidRequest`. It runs in a thread."""

    @abstractmethod
    def input_of(self, case: Case) -> object | None:
        """Return the JSON that makes a case distinct, or `None` if it expects no result."""

    @abstractmethod
    def bench(self, candidate: Candidate, *, secret: bool) -> AbstractAsyncContextManager[Bench]:
        """Open a bench. A `secret` one has no network, and nothing from it may reach any session."""
