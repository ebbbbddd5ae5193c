"""Responses, and the base class of everything that is registered by name."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from .errors import RegistrationError

Kind = Literal["tool", "skill", "agent", "environment"]


class ResponseType(StrEnum):
    """The family of the capability that answered."""

    TOOL = "tool"
    SKILL = "skill"
    AGENT = "agent"
    ENVIRONMENT = "environment"


class Attachment(BaseModel):
    """An image for the model to look at."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    media_type: str
    data: str
    """The bytes, in base64."""


class Response(BaseModel):
    """What a capability returns. `success=False` is a refusal, which the model can act on."""

    model_config = ConfigDict(extra="forbid")

    type: ResponseType = ResponseType.TOOL
    success: bool = True
    message: str = ""
    """What the model reads. When it is empty, the model reads `data` as JSON."""
    data: Any = None
    """What programs read, and what a case's `expect` is compared with."""
    images: tuple[Attachment, ...] = ()


class Capability(BaseModel):
    """Something that is registered under its `name` class field."""

    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True, defer_build=True)

    name: str = ""
    description: str = ""

    def __init__(self, **fields: Any) -> None:
        kind = type(self).__name__
        if "name" in fields:
            raise RegistrationError(
                f"{kind} was given its name in the constructor. A name belongs to the class: "
                f"write `name: str = Field(default={fields['name']!r})` in its body."
            )
        default = type(self).model_fields["name"].default
        if not (isinstance(default, str) and default):
            raise RegistrationError(
                f'{kind} has no name. Write `name: str = Field(default="...")` in its body.'
            )
        super().__init__(**fields)


class Listing(BaseModel):
    """One line of a catalogue."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    kind: Kind
    name: str
    description: str
    source: str
    """Where it comes from, such as `builtin`, `evolved` or `mcp:<server>`."""
    version: int | None = None
    digest: str | None = None

    @classmethod
    def of(cls, kind: Kind, item: object) -> "Listing":
        """List something that has each of the other fields as an attribute."""
        return cls(kind=kind, **{name: getattr(item, name) for name in cls.model_fields if name != "kind"})
