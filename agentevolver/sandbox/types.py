"""What a confined process may do, and what comes back from one."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from agentevolver.capability import Unavailable

Level = Literal["bubblewrap", "landlock", "process"]
LEVELS: tuple[Level, ...] = ("bubblewrap", "landlock", "process")
"""Strongest first."""

FaultKind = Literal["timeout", "death", "flood", "memory", "processes", "error"]
"""`death`: it exited or was signalled. `flood`: too much output. `error`: it raised, or answered nonsense."""

Serve = Callable[[Any], Awaitable[Any]]
"""Answers, with JSON, what confined code asks in the middle of a request. The question cannot be trusted."""

KIB = 1024
MIB = 1024 * KIB


@dataclass(frozen=True, slots=True)
class ResourceLimits:
    """What a process and all its descendants may use. Time is given with each call."""

    memory_bytes: int = 1024 * MIB
    file_bytes: int = 256 * MIB
    """For each file written."""
    processes: int = 64
    output_bytes: int = 1 * MIB
    """Printing more than this is a flood, which stops the process."""
    kept_bytes: int = 16 * KIB
    """How much of the output is returned: its start and its end."""
    reply_bytes: int = 8 * MIB
    """For a worker's reply."""
    collected_bytes: int = 200 * MIB
    """For the files collected with it."""


@dataclass(frozen=True, slots=True)
class Policy:
    """What a process may reach, besides the system's programs and a private temporary folder."""

    workspace: Path | None = None
    """The working directory. None gives an empty scratch folder, renewed for each call to a worker."""
    writable: bool = False
    network: bool = False
    """Also brings DNS, certificates, and the proxy and package index settings."""
    readable: tuple[Path, ...] = ()
    shared: tuple[Path, ...] = ()
    """Paths outside the workspace that may be written."""
    packages: tuple[Path, ...] = ()
    """Folders of Python packages, readable and first on the import path."""
    preload: tuple[str, ...] = ()
    """Modules of those packages that a worker imports once, before it forks, where that is safe."""
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Added to a clean environment. Never on a command line, so it may hold granted secrets."""
    limits: ResourceLimits = ResourceLimits()
    development: bool = False
    """Add what lasts from one command to the next: a private `HOME` and temporary folder, the git
    identity, the user's toolchains, and a Python environment (the project's, or else a private one)."""
    outer_repository: bool = True
    """With `development`, add the repository that the workspace is a worktree, submodule or subfolder of."""
    proxied: bool = False
    """Its proxy variables lead to the `Proxy` that is given with each call."""


@dataclass(frozen=True, slots=True)
class CommandResult:
    """How a command ended."""

    exit_code: int
    """Negative for a signal."""
    output: str
    """Standard output and error together, with the middle left out if it passed `kept_bytes`."""
    output_bytes: int
    truncated: bool
    fault: FaultKind | None = None
    """The limit for which it was stopped, if any."""
    strays: int = 0
    """How many descendants were still running when the command exited, and were stopped."""
    survivors: tuple[int, ...] = ()
    """Process ids that outlasted SIGKILL. Empty means confirmed stopped."""

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and self.fault is None


@dataclass(frozen=True, slots=True)
class WorkerReply:
    """A worker's answer. It is bounded, and it is whatever the confined code chose to say."""

    value: Any
    """Strict JSON: no NaN, no lone surrogate, no deep nesting."""
    output: str = ""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Those asked for with `collect` that exist as regular files."""


class Fault(Exception):
    """The confined code failed to answer. This is its own doing, unlike `SandboxError`."""

    def __init__(self, kind: FaultKind, message: str, output: str = "") -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.output = output


class SandboxError(Unavailable):
    """The sandbox itself failed. It says nothing about the code that was to run."""
