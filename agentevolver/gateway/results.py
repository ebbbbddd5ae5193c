"""What this module's commands answer. Clients import it, so it imports only data."""

from agentevolver.capability import Role
from agentevolver.protocol import Constant, Result


class DocumentEntry(Result):
    path: str
    title: str


class DocumentList(Result):
    documents: list[DocumentEntry]


class Document(DocumentEntry):
    content: str
    """Markdown."""


class DocumentMatch(DocumentEntry):
    heading: str
    """Of the section that has the words."""
    excerpt: str


class DocumentMatches(Result):
    matches: list[DocumentMatch]
    """The best 30."""


class Hello(Constant):
    protocol_version: int
    version: str
    """The server's release."""
    sandbox: str
    """The level of confinement in force: `bubblewrap`, `landlock` or `process`."""
    methods: tuple[str, ...]
    user: str
    role: Role
