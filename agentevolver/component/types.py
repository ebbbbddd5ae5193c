"""Components and their versions, and this module's settings."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self, cast

from pydantic import BaseModel, ConfigDict, Field

from agentevolver.capability import Kind
from agentevolver.config import Section

from .text import listed

Json = dict[str, Any]
AuthorKind = Literal["operator", "user", "agent"]
CallOutcome = Literal["answered", "refused", "rejected", "blocked", "crashed"]
"""`rejected`: bad arguments or a missing file. `blocked`: a forbidden file or a network error."""

MAX_DESCRIPTION_CHARS = 1024
MAX_REASON_CHARS = 2000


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
    """Names of secrets, each given as an environment variable. With `hosts`, its value is a stand-in."""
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
    """`operator` means that an operator wrote it in person. A model is an `agent`, whoever it works for."""
    session_id: str | None = None
    task_id: str | None = None
    call_id: str | None = None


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
        """Whether it is effect-free when its requests are answered from a recording, and none is sent."""
        return self.mutates is False and not (self.grants.network or self.grants.holds_secrets)


class Contract(Record):
    """What a version turned out to be when it was loaded."""

    description: str
    interface: Json
    """How it is called. For a tool, the JSON Schema of its arguments."""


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
    """The generation at which it was rolled back."""
    uses: tuple[str, ...] = ()

    @property
    def network(self) -> bool:
        return self.grants.network

    @property
    def draft(self) -> bool:
        return self.pushed is None
