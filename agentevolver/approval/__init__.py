"""Modes, and asking a person before something happens."""

from .hosts import Hosts
from .modes import Modes
from .queries import chosen_modes, has_open_request, waits_for_a_person
from .server import Approvals
from .types import (
    ApprovalRequested,
    ApprovalResolved,
    ApprovalSettings,
    Ask,
    Decision,
    Mode,
    Waiting,
)

__all__ = [
    "ApprovalRequested",
    "ApprovalResolved",
    "ApprovalSettings",
    "Approvals",
    "Ask",
    "Decision",
    "Hosts",
    "Mode",
    "Modes",
    "Waiting",
    "chosen_modes",
    "has_open_request",
    "waits_for_a_person",
]
