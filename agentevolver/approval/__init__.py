"""Modes, and asking a person before something happens."""

from .server import Approvals
from .types import ApprovalRequested, ApprovalResolved, Ask, Decision, Mode, ModeChanged, Waiting

__all__ = [
    "ApprovalRequested",
    "ApprovalResolved",
    "Approvals",
    "Ask",
    "Decision",
    "Mode",
    "ModeChanged",
    "Waiting",
]
