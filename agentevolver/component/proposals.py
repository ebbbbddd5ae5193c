"""What authors and reviewers hand in."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from agentevolver.capability import Kind
from agentevolver.protocol import MAX_INTEGER, Id, Params

from .types import MAX_DESCRIPTION_CHARS, MAX_REASON_CHARS, Author, Grants, Json, Key, Record

_NULL: Json = {"default": None}
Reason = Annotated[str, Field(max_length=MAX_REASON_CHARS)]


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


class LineComment(Params):
    """A reviewer's comment on one line of a version."""

    path: str = Field(max_length=1024)
    line: int = Field(ge=1, le=MAX_INTEGER)
    text: Reason = Field(min_length=1)
    digest: Id | None = None
    """For a line that the version removed: the earlier version that has it."""
