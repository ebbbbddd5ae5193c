"""What every family of capabilities shares."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .accounts import with_pauses as with_pauses
    from .catalogue import Catalogue as Catalogue
    from .catalogue import Rank as Rank
    from .catalogue import Registered as Registered
    from .catalogue import Source as Source
    from .computing import SMALL_SOURCE_CHARS as SMALL_SOURCE_CHARS
    from .computing import Remembered as Remembered
    from .computing import compute as compute
    from .computing import compute_in_thread as compute_in_thread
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
    from .pacing import paced as paced
    from .scope import Scope as Scope
    from .server import Manager as Manager
    from .sharing import SharedThreads as SharedThreads
    from .sharing import Slots as Slots
    from .sharing import current_user as current_user
    from .sharing import waiting_for_a_person as waiting_for_a_person
    from .sharing import working_for as working_for
    from .types import Attachment as Attachment
    from .types import Capability as Capability
    from .types import Kind as Kind
    from .types import Listing as Listing
    from .types import Response as Response
    from .types import ResponseType as ResponseType
else:
    __getattr__ = lazy_exports(__name__)
