"""What a schedule says, and how it and its runs are stored. No I/O."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from agentevolver.agent import DEFAULT_AGENT, TaskBudget
from agentevolver.approval import Mode
from agentevolver.capability import User
from agentevolver.config import Section
from agentevolver.model import Usage
from agentevolver.protocol import Id, Params, explained
from agentevolver.store import Row

RunStatus = Literal["running", "completed", "failed", "missed", "skipped"]
Cause = Literal["time", "webhook", "manual"]
OutboxKind = Literal["result", "request", "repair"]

MAX_FAILURES = 5
MAX_EVERY_S = 10 * 366 * 86_400
MAX_CONTENT_CHARS = 20_000
TIMING = ("cron", "every_s", "at", "webhook")

Name = Annotated[
    str,
    Field(max_length=100, pattern=r"^[^\x00-\x1f]*[^\x00-\x20][^\x00-\x1f]*$"),
    explained("use one line of 1 to 100 characters"),
]
Secret = Annotated[
    str, Field(pattern=r"^[!-~]{8,256}$"), explained("use 8 to 256 ASCII characters, without spaces")
]
_Location = Annotated[str, Field(min_length=1, max_length=2000, pattern=r"^[^\x00-\x1f]*$")]


class ScheduleSettings(Section):
    table = "schedules"

    keep_runs: int = Field(500, ge=1, description="How many runs of each schedule are kept, with sessions.")
    max_per_user: int = Field(100, ge=0, description="How many schedules each user may have.")
    max_body_bytes: int = Field(1_048_576, ge=0, le=26_214_400, description="The largest body of a webhook.")
    delivery_attempts: int = Field(8, ge=1, description="How often a delivery is tried before it has failed.")
    deliver_to: dict[str, tuple[str, ...]] = Field(
        {}, description='The chats that each user may deliver to, as in kim = ["email:kim@example.com"].'
    )


class Delivery(Params):
    """Where results go: `channel` with `chat`, or `url`."""

    channel: Id | None = None
    chat: Id | None = None
    """A chat's id, or an email address."""
    url: _Location | None = None
    """It is sent a POST, signed as Standard Webhooks describes.

    All that follows its host is shown as `[redacted]`. An update that sends that back keeps the address.
    """
    when: Literal["always", "failure", "changed"] = "always"
    """A failure is delivered whatever this says."""
    files: tuple[_Location, ...] = Field((), max_length=10)
    """Files of the workspace to send too, besides those that the run names."""

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if bool(self.channel) != bool(self.chat) or bool(self.channel) == bool(self.url):
            raise ValueError("give either `channel` and `chat`, or `url`")
        return self

    @property
    def target(self) -> str:
        return self.url or f"{self.channel}:{self.chat}"


class Fields(BaseModel):
    """All that a schedule says but its name."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    cron: Id | None = None
    """Five fields, such as `0 8 * * MON-FRI`. Give one of `cron`, `every_s`, `at` and `webhook`."""
    timezone: Id = "UTC"
    """Of `cron`, and of an `at` that has no offset. An IANA name, such as `Europe/Berlin`."""
    every_s: float | None = Field(None, ge=1, le=MAX_EVERY_S)
    """At least 60 for a user."""
    at: Id | None = None
    """One time, in ISO 8601."""
    webhook: bool = False
    """It runs at each `POST /hooks/<schedule_id>`."""
    content: str | None = Field(None, max_length=MAX_CONTENT_CHARS, pattern=r"\S")
    """A request for an agent. Give this or `tool`."""
    agent: Id | None = None
    model: Id | None = None
    """For the agent, or for a repair."""
    tool: Id | None = None
    """It is called with `arguments`, and no model is asked."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    body_argument: Id | None = None
    """The tool's argument that gets a webhook's body. Default: `body`, if it has one."""
    body_as: Literal["text", "json", "file"] = "text"
    """With `file`, the argument is the path of a file that holds the body."""
    repair: bool = False
    """If the tool crashes, start a task that proposes a fix."""
    workspace: _Location | None = None
    """An existing folder; operators only. By default it has a folder of its own, which lasts between runs."""
    workspace_name: Id | None = None
    """One of those that `workspace.list` offers."""
    session_id: Id | None = None
    """Work in this session's folder."""
    mode: Mode | None = None
    budget: TaskBudget | None = None
    """For each run."""
    allow_hosts: tuple[Id, ...] = Field((), max_length=256)
    """Hosts that a run reaches without asking."""
    delivery: Delivery | None = None


class Definition(Fields):
    name: Name

    @property
    def uses(self) -> str:
        return f"tool/{self.tool}" if self.tool else f"agent/{self.agent or DEFAULT_AGENT}"

    @property
    def timing(self) -> tuple[object, ...]:
        return (self.cron, self.timezone if self.cron else None, self.every_s, self.at, self.webhook)

    def changed(self, changes: dict[str, Any]) -> "Definition":
        """Return a copy in which a new kind of time, work or folder replaces the old one."""
        dropped: set[str] = set()
        for group in (TIMING, ("content", "tool"), ("workspace", "workspace_name", "session_id")):
            if any(changes.get(name) for name in group):
                dropped.update(group)
        if changes.get("content"):
            dropped.update(("arguments", "repair", "body_argument"))
        if changes.get("tool"):
            dropped.add("agent")
        if any(changes.get(name) for name in ("cron", "every_s", "at")):
            dropped.add("body_argument")
        return Definition(**{name: value for name, value in self if name not in dropped} | changes)


@dataclass(frozen=True, slots=True)
class Schedule:
    id: str
    owner: User
    definition: Definition
    folder: str
    secret: str | None
    """Sealed, as `delivery_secret` is."""
    delivery_secret: str | None
    delivery_url: str | None
    """Sealed too. None if the definition's address has nothing to hide."""
    created_ms: int
    anchor_ms: int
    next_ms: int | None
    paused: str | None
    revoked: bool
    last_number: int
    failures: int
    last_result: str | None
    repaired: str | None
    delivery_error: str | None
    usage: Usage

    @classmethod
    def from_row(cls, row: Row) -> Self:
        parsed = {
            "owner": User(row["owner"], row["owner_role"], row["tenant"]),
            "definition": Definition.model_validate_json(row["definition"]),
            "revoked": bool(row["revoked"]),
            "usage": Usage.model_validate_json(row["usage"]),
        }
        return cls(**_columns(cls, row, parsed))


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    schedule_id: str
    number: int
    cause: Cause
    due_ms: int
    due_count: int
    status: RunStatus
    session_id: str | None
    task_id: str | None
    started_ms: int | None
    finished_ms: int | None
    result: str
    usage: Usage
    repair_session_id: str | None

    @classmethod
    def from_row(cls, row: Row) -> Self:
        return cls(**_columns(cls, row, {"usage": Usage.model_validate_json(row["usage"])}))


class Message(BaseModel):
    """What is delivered. An outgoing webhook's `data` is this, with the schedule's id and name."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    status: Literal["completed", "failed", "waiting"]
    run_id: str
    due_at: str
    text: str
    output: Any = None
    files: dict[str, str] = Field(default_factory=dict)
    """Each name's bytes, in base64."""
    notes: tuple[str, ...] = ()
    """What the server adds, such as that the schedule was paused."""


def _columns(kind: type, row: Row, parsed: dict[str, Any]) -> dict[str, Any]:
    return {name: parsed[name] if name in parsed else row[name] for name in kind.__annotations__}
