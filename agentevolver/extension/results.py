"""What this module's commands answer. Clients import it, so it imports only data."""

from typing import Any

from agentevolver.component import CallResult, RecordedCall, VersionUsage
from agentevolver.protocol import Result

from .types import CaseEntry, ComponentSummary, FolderStatus, InboxEntry


class CasesAdded(Result):
    added: int
    """How many were new."""


class CasePage(Result):
    cases: list[CaseEntry]
    next_cursor: str | None


class VersionSource(Result):
    version: int
    digest: str
    files: dict[str, str]


class ComponentExport(VersionSource):
    next_cursor: str | None
    """Unless it is null, ask again with it and this digest, and append each file's text to what came."""


class ComponentFolders(Result):
    path: str
    folders: list[FolderStatus]


class LiveVersion(Result):
    live: str | None
    live_version: int | None


class TryResult(CallResult):
    success: bool
    case: dict[str, Any] | None
    """The call and its answer as a case, ready for `extension.cases.add`."""


class RepairTask(Result):
    session_id: str
    task_id: str


class ComponentPage(Result):
    components: list[ComponentSummary]
    next_cursor: str | None


class Inbox(Result):
    entries: list[InboxEntry]


class VersionDiff(Result):
    diff: str


class ComponentUsage(Result):
    versions: list[VersionUsage]


class RecordedCalls(Result):
    calls: list[RecordedCall]


class EvolvedToolEntry(Result):
    name: str
    description: str
    parameters: dict[str, Any]
    mutates: bool
    """Whether it may change anything, in the workspace or over the network."""
    network: bool
    version: int
    digest: str
    draft: bool


class EvolvedToolPage(Result):
    tools: list[EvolvedToolEntry]
    next_cursor: str | None
    generation: int
    """Grows with every promotion and rollback."""
