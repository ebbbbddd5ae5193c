"""Confined processes: the shell's commands, and all code that an agent wrote."""

from .folders import remove
from .job import Job
from .server import Sandbox
from .settings import ShellSettings
from .types import MIB, Fault, Limits, Outcome, Policy, Reply, SandboxError
from .worker import Dialogue, Worker

__all__ = [
    "MIB",
    "Dialogue",
    "Fault",
    "Job",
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
