"""Components, their versions, and the evidence about them."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from agentevolver.broker import Exchange
from agentevolver.capability import Kind
from agentevolver.config import Section
from agentevolver.protocol import MAX_INTEGER, Id, Params

from .text import listed

Json = dict[str, Any]
Verdict = Literal["passed", "failed", "disputed", "needs_grant"]
Evidence = Literal["author_only", "independent"]
CheckName = Literal[
    "contract", "own_cases", "inherited_cases", "dependents", "held_out_cases", "replay", "second_opinions"
]
CheckStatus = Literal["passed", "failed", "disputed", "skipped"]
CaseStatus = Literal["passed", "failed", "disputed", "changed", "noted", "fixed", "unfixed", "skipped"]
CaseOrigin = Literal["author", "operator", "examiner", "recorded", "earlier_run", "hidden_run"]
"""A run is a task that did a tool's work before there was one. Its author never saw a `hidden_run`."""
AuthorKind = Literal["operator", "user", "agent"]
CallOutcome = Literal["answered", "refused", "rejected", "blocked", "crashed"]
"""`rejected`: bad arguments or a missing file. `blocked`: a forbidden file or a network error."""

SECRET_CHECKS: tuple[CheckName, ...] = ("held_out_cases", "replay", "second_opinions")
CHECKS: tuple[CheckName, ...] = ("contract", "own_cases", "inherited_cases", "dependents", *SECRET_CHECKS)
RUNS: tuple[CaseOrigin, ...] = ("earlier_run", "hidden_run")
DISPUTABLE: tuple[CaseOrigin, ...] = ("examiner", *RUNS)
"""Cases that may be wrong themselves, so that a person rules where a version differs."""
MAX_DESCRIPTION_CHARS = 1024
MAX_REASON_CHARS = 2000
_NULL: Json = {"default": None}

Reason = Annotated[str, Field(max_length=MAX_REASON_CHARS)]


class EvolutionSettings(Section):
    table = "evolution"

    policy: Literal["manual", "auto"] = Field(
        "manual", description="manual waits for an operator; auto promotes on independent evidence."
    )
    trust_examiner: bool = Field(
        False, description="Let the examiner and second authors vouch for automatic promotion."
    )
    tries_per_day: int = Field(
        5, ge=1, description="Runs of a component's secret cases that each author gets."
    )
    total_tries_per_day: int = Field(
        20, ge=1, description="Such runs for all its authors together, or tries_per_day if that is more."
    )
    case_timeout_s: float = Field(10, gt=0, description="How long one case may take, without grants.")
    call_timeout_s: float = Field(30, gt=0, description="How long a call, or a case with grants, may take.")
    max_timeout_s: float = Field(
        3600, gt=0, description="The longest timeout_s that a component may declare."
    )
    memory_mb: int = Field(1024, ge=128, description="How much memory a component's process may use.")
    max_offered: int = Field(24, ge=1, description="How many live components of a kind a prompt lists.")


class Record(BaseModel):
    """Something that is stored or sent, and never changed."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class CallResult(Record):
    """How one run of a tool ended."""

    outcome: CallOutcome
    message: str = ""
    data: Any = None


@dataclass(frozen=True, slots=True)
class Key:
    """What names a component."""

    kind: Kind
    name: str

    @property
    def id(self) -> str:
        return f"{self.kind}/{self.name}"

    @classmethod
    def parse(cls, stored: str) -> Self:
        kind, _, name = stored.partition("/")
        return cls(cast(Kind, kind), name)

    def __str__(self) -> str:
        return f"{self.kind} {self.name!r}"


class Grants(Record):
    """What a version asks for beyond the plain sandbox."""

    model_config = ConfigDict(extra="forbid")

    network: bool = False
    """All of it, unseen by the broker."""
    hosts: tuple[str, ...] = ()
    """Reached through the broker, such as `api.example.com`, `*.example.com` or `127.0.0.1:8080`."""
    writes: bool = False
    """It may send its hosts more than GET, HEAD and OPTIONS."""
    secrets: tuple[str, ...] = ()
    """Names of secrets, each given as an environment variable. With `hosts` that holds a stand-in."""
    packages: tuple[str, ...] = ()
    """Python requirements, such as `pandas>=2`."""

    def __bool__(self) -> bool:
        return self.reaches_out or bool(self.secrets or self.packages)

    def __or__(self, other: "Grants") -> "Grants":
        return Grants(
            network=self.network or other.network,
            hosts=tuple(sorted({*self.hosts, *other.hosts})),
            writes=self.writes or other.writes,
            secrets=tuple(sorted({*self.secrets, *other.secrets})),
            packages=tuple(sorted({*self.packages, *other.packages})),
        )

    @property
    def reaches_out(self) -> bool:
        return self.network or bool(self.hosts)

    @property
    def sends_changes(self) -> bool:
        return self.network or self.writes

    @property
    def holds_secrets(self) -> bool:
        """Whether the code has the values themselves, and not stand-ins."""
        return bool(self.secrets) and (self.network or not self.hosts)

    def in_words(self) -> list[str]:
        """Say what they allow, for the person who decides."""
        hosts, secrets, packages = map(listed, (self.hosts, self.secrets, self.packages))
        said = []
        if self.network:
            said.append("Can read and change things anywhere on the network, this machine included")
        elif hosts:
            using = f", using {secrets}" if secrets else ""
            said.append(f"Can {'send changes to' if self.writes else 'read from'} {hosts}{using}")
        if self.holds_secrets:
            said.append(f"Can read the value of {secrets}")
        return [*said, f"Installs {packages}"] if packages else said


class Author(Record):
    """Who proposed something."""

    name: str
    """The user, or the user whose agent it was."""
    kind: AuthorKind
    """`operator` is an operator's own hand. A model is an `agent`, whoever it works for."""
    session_id: str | None = None
    task_id: str | None = None
    call_id: str | None = None


class ComponentParams(Params):
    kind: Kind
    name: Id

    @property
    def key(self) -> Key:
        return Key(self.kind, self.name)


def _or_null(kind: Any) -> BeforeValidator:
    """Let a client send null for an empty object."""
    return BeforeValidator(lambda value: {} if value is None else value, json_schema_input_type=kind | None)


# What an author hands in. One that does not come over the wire is made with `model_construct`, and left to
# `Intake`, whose errors are written for its author.
class Proposal(ComponentParams):
    files: Annotated[dict[str, str], _or_null(dict[str, str])] = Field(
        default_factory=dict, json_schema_extra=_NULL
    )
    """Path to text. A tool's entry is `tool.py`."""
    session_id: Id | None = None
    """The author's session, where a version that passes becomes a draft."""
    path: str | None = None
    """In place of `files`: a file or folder in that session's workspace."""
    cases: list[dict[str, Any]] = Field(default_factory=list)
    description: str | None = Field(None, max_length=MAX_DESCRIPTION_CHARS)
    mutates: bool | None = None
    grants: Annotated[Grants, _or_null(Grants)] = Field(default_factory=Grants, json_schema_extra=_NULL)
    """Asked for besides those that the files declare."""
    reason: Reason = ""
    retire: tuple[Id, ...] = ()
    """Inherited cases, by id, that the author asks an operator to retire."""
    base: Id | None = None
    """The digest that was edited. `conflict` if it is no longer live."""


class Submission(Record):
    """What came with a version the last time that it was proposed."""

    author: Author
    reason: str
    cases: tuple[str, ...]
    """Ids, in the order given and with any repeats."""
    retire: tuple[str, ...]


class VersionRef(Record):
    """Names one version."""

    kind: Kind
    name: str
    version: int
    digest: str

    @property
    def key(self) -> Key:
        return Key(self.kind, self.name)

    @property
    def ref(self) -> Json:
        """These four fields, for building a record about the version."""
        return {"kind": self.kind, "name": self.name, "version": self.version, "digest": self.digest}


class Version(VersionRef):
    """An immutable set of files, and what was declared with them."""

    description: str
    mutates: bool | None
    grants: Grants
    author: Author
    created_at: str
    files: dict[str, str]
    uses: tuple[str, ...] = ()
    """All the tools that its code may call."""
    timeout_s: float | None = None

    @property
    def runs_in_cases(self) -> bool:
        """Whether the case of a component that uses it runs it for real."""
        return self.kind == "tool" and not self.grants.reaches_out

    @property
    def effect_free(self) -> bool:
        """Whether running it twice is the same as running it once, apart from the tools that it uses."""
        return self.effect_free_offline and not self.grants.writes

    @property
    def effect_free_offline(self) -> bool:
        """Whether that is so once the broker answers its requests and sends none."""
        return self.mutates is False and not (self.grants.network or self.grants.holds_secrets)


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


class Contract(Record):
    """What a version turned out to be when it was loaded."""

    description: str
    interface: Json
    """How it is called. For a tool, the JSON Schema of its arguments."""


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


class HistoryEntry(Record):
    """One move of a component's live version."""

    generation: int
    """Numbers the moves of all components together."""
    action: Literal["promoted", "rolled_back"]
    version: int
    digest: str
    """The version that went live, or the one that stopped being live."""
    live: str | None
    live_version: int | None
    by: str | None
    """Null if the runtime did it."""
    automatic: bool
    reason: str
    recorded_call: str | None = None
    """The call that caused an automatic rollback, for `extension.calls`."""
    at: str


@dataclass(frozen=True, slots=True)
class VersionContent:
    """What a digest covers. It is found by reading the files, never by running them."""

    files: dict[str, str]
    description: str
    mutates: bool | None
    grants: Grants = field(default_factory=Grants)
    shape: str | None = None
    """Equal for two versions that are one piece of work under different names."""
    uses: tuple[str, ...] = ()
    timeout_s: float | None = None


class Broken(Exception):
    """A version cannot be loaded, or is not what it was proposed as. The message is for its author."""


@dataclass(slots=True, eq=False)
class CatalogueEntry:
    """One version, as far as a catalogue needs it. `Components.version` has its files."""

    key: Key
    version: int
    digest: str
    description: str
    interface: Json
    mutates: bool
    """Whether it may change anything, in the workspace or over the network."""
    grants: Grants
    effect_free: bool
    pushed: int | None = None
    """The generation at which it went live. A draft has none."""
    popped: int | None = None
    uses: tuple[str, ...] = ()

    @property
    def network(self) -> bool:
        return self.grants.network

    @property
    def draft(self) -> bool:
        return self.pushed is None


class LineComment(Params):
    """A reviewer's comment on one line of a version."""

    path: str = Field(max_length=1024)
    line: int = Field(ge=1, le=MAX_INTEGER)
    text: Reason = Field(min_length=1)
    digest: Id | None = None
    """For a line that the version removed: the earlier version that has it."""
