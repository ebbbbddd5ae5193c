"""What every family of capabilities shares."""

from .catalogue import Catalogue, Registered, Source
from .context import OPERATOR, Context, Rights, Role, User
from .errors import (
    AgentEvolverError,
    Conflict,
    Forbidden,
    InvalidRequest,
    NotFound,
    NotVerified,
    RateLimited,
    RegistrationError,
    TooLarge,
    Unavailable,
    describe_invalid,
)
from .lazy import lazy_exports, needing_extra
from .scope import Scope
from .server import Manager
from .types import Attachment, Capability, Kind, Listing, Response, ResponseType

__all__ = [
    "OPERATOR",
    "AgentEvolverError",
    "Attachment",
    "Capability",
    "Catalogue",
    "Conflict",
    "Context",
    "Forbidden",
    "InvalidRequest",
    "Kind",
    "Listing",
    "Manager",
    "NotFound",
    "NotVerified",
    "RateLimited",
    "Registered",
    "RegistrationError",
    "Response",
    "ResponseType",
    "Rights",
    "Role",
    "Scope",
    "Source",
    "TooLarge",
    "Unavailable",
    "User",
    "describe_invalid",
    "lazy_exports",
    "needing_extra",
]
