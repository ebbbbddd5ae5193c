"""Confined processes: the shell's commands, and all code that an agent wrote."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .folders import remove as remove
    from .job import Job as Job
    from .moving import LOCATION as LOCATION
    from .route import Proxy as Proxy
    from .route import Route as Route
    from .server import Sandbox as Sandbox
    from .settings import ShellSettings as ShellSettings
    from .types import MIB as MIB
    from .types import CommandResult as CommandResult
    from .types import Fault as Fault
    from .types import Policy as Policy
    from .types import ResourceLimits as ResourceLimits
    from .types import SandboxError as SandboxError
    from .types import Serve as Serve
    from .types import WorkerReply as WorkerReply
    from .worker import StatefulWorker as StatefulWorker
    from .worker import Worker as Worker
else:
    __getattr__ = lazy_exports(__name__)
