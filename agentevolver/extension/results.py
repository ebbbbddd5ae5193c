"""What this module's commands answer. Clients import it, so it imports only data."""

from typing import Any

from pydantic import Field

from agentevolver.component import CallResult, CaseResult, Dependent, RecordedCall, VersionUsage, listed
from agentevolver.protocol import Result

from .types import CaseEntry, ComponentSummary, FolderStatus, HistoryItem, InboxEntry, Payoff


class CasesAdded(Result):
    added: int
    """How many were new."""
    live_failures: list[CaseResult] = Field(default_factory=list, exclude_if=lambda failed: not failed)
    """Those of them that the live tool or environment fails. It is flagged if there are any."""


class CasePage(Result):
    cases: list[CaseEntry]
    next_cursor: str | None


class VersionSource(Result):
    version: int
    digest: str
    files: dict[str, str]


class ComponentExport(VersionSource):
    case_files: dict[str, str]
    """The large files that its cases take `from` the folder: each path, and the hash to download."""
    next_cursor: str | None
    """Unless it is null, ask again with it and this digest, and append each file's text to what came."""


class CaseFileUpload(Result):
    upload_id: str
    file: dict[str, Any] | None
    """After the final chunk, what to write in a case's `files` as the file's content."""


class CaseFileChunk(Result):
    data: str
    """In base64."""
    size_bytes: int
    next_offset: int | None


class ComponentFolders(Result):
    path: str
    folders: list[FolderStatus]


class LiveVersion(Result):
    live: str | None
    live_version: int | None


class RolledBack(LiveVersion):
    affected: list[Dependent]
    """All that use the component. None of them was asked or checked."""

    def in_words(self) -> str:
        return f"This affects {listed([*map(str, self.affected)])}." if self.affected else ""


class TryResult(CallResult):
    success: bool
    case: dict[str, Any] | None
    """The call and its answer as a case, ready for `extension.cases.add`. A crash expects a refusal."""
    requests: tuple[str, ...] = ()
    """What it asked of its hosts, a line each."""


class RepairTask(Result):
    session_id: str
    task_id: str


class ComponentPage(Result):
    components: list[ComponentSummary]
    next_cursor: str | None


class HistoryPage(Result):
    items: list[HistoryItem]
    next_cursor: str | None


class Inbox(Result):
    entries: list[InboxEntry]


class VersionDiff(Result):
    diff: str


class ComponentUsage(Result):
    versions: list[VersionUsage]
    payoff: Payoff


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
