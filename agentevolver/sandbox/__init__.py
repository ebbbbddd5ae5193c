"""Confined processes: the shell's commands, and all code that an agent wrote."""

from .folders import remove
from .job import Job
from .server import Sandbox
from .settings import ShellSettings
from .types import KIB, LEVELS, MIB, Fault, FaultKind, Level, Limits, Outcome, Policy, Reply, SandboxError
from .worker import Dialogue, Worker

__all__ = [
    "KIB",
    "LEVELS",
    "MIB",
    "Dialogue",
    "Fault",
    "FaultKind",
    "Job",
    "Level",
    "Limits",
    "Outcome",
    "Policy",
    "Reply",
    "Sandbox",
    "SandboxError",
    "ShellSettings",
    "Worker",
    "remove",
]
