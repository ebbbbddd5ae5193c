"""What evolution writes on the runtime's stream, and in the author's session. None of it is secret."""

from typing import Literal

from agentevolver.capability import Kind
from agentevolver.event import RUNTIME_STREAM, Log, Payload, payload_types, stream_exists
from agentevolver.model import Usage
from agentevolver.store import Transaction

from .evidence import Check, Evidence, Verdict
from .proposals import LineComment
from .tables.history import index_event
from .types import Author, Key
from .views import Dependent

Change = Literal[
    "cases_added",
    "case_restored",
    "case_retired",
    "case_upheld",
    "granted",
    "locked",
    "reopened",
    "unlocked",
    "tries_reset",
    "unflagged",
]


class ComponentEvent(Payload):
    kind: Kind
    name: str


class VersionEvent(ComponentEvent):
    version: int
    digest: str


class ExtensionProposed(VersionEvent):
    """A version was handed in, and the gate is about to run."""

    type = "extension.proposed"

    author: Author
    reason: str


class ExtensionVerified(VersionEvent):
    """The gate gave a verdict. The checks carry no cases."""

    type = "extension.verified"

    verdict: Verdict
    evidence: Evidence | None = None
    """Null in the events of release 0.1.0."""
    checks: tuple[Check, ...]
    base: str | None


class ExtensionPromoted(VersionEvent):
    """This version is live."""

    type = "extension.promoted"

    previous: str | None
    by: str | None
    automatic: bool
    reason: str = ""
    """The operator's note, or the policy's grounds."""


class ExtensionChangesRequested(VersionEvent):
    """An operator asked an agent to revise this version, in this task."""

    type = "extension.changes_requested"

    by: str
    note: str
    comments: tuple[LineComment, ...]
    session_id: str
    task_id: str


class ExtensionRolledBack(VersionEvent):
    """This version is no longer live. If `live` is null, the component is withdrawn."""

    type = "extension.rolled_back"

    live: str | None
    live_version: int | None
    by: str | None
    automatic: bool
    reason: str
    recorded_call: str | None
    affected: tuple[Dependent, ...] = ()
    """The live components that use it."""


class ExtensionRejected(VersionEvent):
    """An operator turned this version down."""

    type = "extension.rejected"

    by: str
    reason: str
    grant: bool = False
    """They did so by refusing the grant that it asked for."""


class ExtensionFlagged(VersionEvent):
    """The live version crashed or fails a held-out case, and stays live."""

    type = "extension.flagged"

    reason: str
    recorded_call: str | None


class ExtensionExamined(ComponentEvent):
    """The examiner was asked for cases. It wrote none if it abstained or could not be reached."""

    type = "extension.examined"

    model: str
    cases: int
    usage: Usage
    error: str | None = None


class ExtensionSeconded(ComponentEvent):
    """Second authors were asked for their own implementations. `authors` counts those that replied."""

    type = "extension.seconded"

    model: str
    authors: int
    usage: Usage
    error: str | None = None


class ExtensionUpdated(ComponentEvent):
    """An operator changed something about a component, other than which version is live."""

    type = "extension.updated"

    change: Change
    by: str
    version: int | None = None
    digest: str | None = None
    """With `version`, if the change was to one version."""
    case: str | None = None
    """The first characters of the case's id, if it was to one case."""
    reason: str = ""


def event_types() -> dict[str, type[ComponentEvent]]:
    """Return every kind of event that is about a component, by its type."""
    return {name: each for name, each in payload_types().items() if issubclass(each, ComponentEvent)}


def announce(log: Log, tx: Transaction, event: ComponentEvent, author: Author | None = None) -> None:
    """Record an event in the component's history, and for the author if their session still exists."""
    (recorded,) = log.record(tx, RUNTIME_STREAM, event)
    index_event(tx, Key(event.kind, event.name), recorded)
    if author and author.session_id and stream_exists(tx, author.session_id):
        log.record(tx, author.session_id, event, task_id=author.task_id)
