"""What every family of capabilities shares."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .catalogue import Catalogue as Catalogue
    from .catalogue import Rank as Rank
    from .catalogue import Registered as Registered
    from .catalogue import Source as Source
    from .context import OPERATOR as OPERATOR
    from .context import Context as Context
    from .context import Contexts as Contexts
    from .context import Rights as Rights
    from .context import Role as Role
    from .context import User as User
    from .errors import AgentEvolverError as AgentEvolverError
    from .errors import Conflict as Conflict
    from .errors import Forbidden as Forbidden
    from .errors import InvalidRequest as InvalidRequest
    from .errors import NotFound as NotFound
    from .errors import NotVerified as NotVerified
    from .errors import RateLimited as RateLimited
    from .errors import RegistrationError as RegistrationError
    from .errors import TooLarge as TooLarge
    from .errors import Unavailable as Unavailable
    from .errors import describe_invalid as describe_invalid
    from .lazy import needing_extra as needing_extra
    from .scope import Scope as Scope
    from .server import Manager as Manager
    from .types import Attachment as Attachment
    from .types import Capability as Capability
    from .types import Kind as Kind
    from .types import Listing as Listing
    from .types import Response as Response
    from .types import ResponseType as ResponseType
else:
    __getattr__ = lazy_exports(__name__)
