"""Modes, and asking a person before something happens."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .modes import Modes as Modes
    from .queries import chosen_modes as chosen_modes
    from .queries import has_open_request as has_open_request
    from .queries import waits_for_a_person as waits_for_a_person
    from .results import WaitingApprovals as WaitingApprovals
    from .server import Approvals as Approvals
    from .types import ApprovalRequested as ApprovalRequested
    from .types import ApprovalResolved as ApprovalResolved
    from .types import ApprovalSettings as ApprovalSettings
    from .types import Ask as Ask
    from .types import Decision as Decision
    from .types import Mode as Mode
    from .types import ModeChanged as ModeChanged
else:
    __getattr__ = lazy_exports(__name__)
