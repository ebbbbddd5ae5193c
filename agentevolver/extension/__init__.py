"""Versions, the gate, promotion, probation and rollback."""

from typing import TYPE_CHECKING

from agentevolver.capability import lazy_exports

if TYPE_CHECKING:
    from .exporting import export
    from .folder import Bundle, component_folders, read_bundle, read_cases, write_folder
    from .kinds.wiring import add_kinds
    from .server import Extensions
    from .types import (
        MAX_DESCRIPTION_CHARS,
        MAX_REASON_CHARS,
        Author,
        AuthorKind,
        CallOutcome,
        Grants,
        Key,
        Proposal,
        ProposalReport,
    )
    from .views import (
        CaseEntry,
        ComponentDetail,
        ComponentSummary,
        InboxEntry,
        RecordedCall,
        VersionReview,
        VersionUsage,
    )
    from .watcher import ComponentFolder, FolderStatus

__all__ = [
    "MAX_DESCRIPTION_CHARS",
    "MAX_REASON_CHARS",
    "Author",
    "AuthorKind",
    "Bundle",
    "CallOutcome",
    "CaseEntry",
    "ComponentDetail",
    "ComponentFolder",
    "ComponentSummary",
    "Extensions",
    "FolderStatus",
    "Grants",
    "InboxEntry",
    "Key",
    "Proposal",
    "ProposalReport",
    "RecordedCall",
    "VersionReview",
    "VersionUsage",
    "add_kinds",
    "component_folders",
    "export",
    "read_bundle",
    "read_cases",
    "write_folder",
]

# Sandboxed workers import their handlers from this package, and must not pay for the rest of it.
if not TYPE_CHECKING:
    __getattr__ = lazy_exports(
        __name__, "types", "views", "folder", "server", "exporting", "watcher", "kinds.wiring"
    )
