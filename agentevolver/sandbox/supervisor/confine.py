"""The restrictions that the supervisor takes on, and passes to every child."""

import os
import resource
import signal
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from . import kernel, landlock, seccomp

if TYPE_CHECKING:
    from .notifications import Notifications

LINUX = sys.platform == "linux"
_THREADS_PER_PROCESS = 16


class Confinement:
    """Prepared once, so that little is left to do after each fork."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self._rules: int | None = None
        self._checker: Notifications | None = None
        self._git: Notifications | None = None
        self._limits = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_FSIZE: plan["file_bytes"],
            # Not RLIMIT_AS: V8, Go and the JVM reserve far more address space than they ever touch.
            resource.RLIMIT_DATA: plan["memory_bytes"],
        }
        if not LINUX:
            return
        kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
        kernel.prctl(kernel.PR_SET_DUMPABLE, 0)  # No child can trace this process or take its descriptors.
        if plan["level"] != "process":
            kernel.drop_privileges()
        if plan["level"] == "landlock":
            version = landlock.abi()
            if not seccomp.supported():
                raise OSError(f"there is no system call filter for {os.uname().machine}")
            only_proxy = plan["proxied"] and plan["checks_syscalls"] and not plan["network"]
            self._rules = landlock.ruleset(plan["readable"], plan["writable"], version, tcp=not only_proxy)
            landlock.allow_listing(self._rules, plan.get("listable", []))
            unix = version >= landlock.UNIX_SOCKETS_SINCE_ABI
            seccomp.install(
                seccomp.build(internet=plan["network"] or plan["proxied"], unix=unix, families=True)
            )
            if plan["checks_syscalls"]:
                from . import syscall_checker

                self._checker = syscall_checker.SyscallChecker(
                    plan["readable"], plan["writable"], plan["proxy_port"] if only_proxy else None, unix=unix
                ).notifications
        elif plan["level"] == "bubblewrap":
            if plan["handler"] and seccomp.supported():
                seccomp.install(seccomp.build(internet=True, unix=True, families=False))
            if plan.get("git_configs") and seccomp.supported():
                from . import git_renames

                self._git = git_renames.notifications(plan["git_configs"], plan["git_socket"])
            if _counts_processes_per_namespace():
                self._limits[resource.RLIMIT_NPROC] = plan["processes"] * _THREADS_PER_PROCESS

    def fork(self) -> int:
        """Return as `os.fork` does. The child must go on to `enter`."""
        listening = self._checker or self._git
        return listening.fork() if listening else os.fork()

    def enter(self) -> None:
        """Call in the child. Landlock comes only now, which leaves the supervisor out of its reach."""
        os.setsid()
        if LINUX:
            kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
            kernel.prctl(kernel.PR_SET_DUMPABLE, 1)
        if self._rules is not None:
            landlock.restrict(self._rules)
        if self._checker:
            self._checker.enter()
        if self._git:
            with suppress(OSError):  # Then git's settings just stay read-only.
                self._git.enter()
        for kind, wanted in self._limits.items():
            ceiling = resource.getrlimit(kind)[1]
            value = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
            try:
                resource.setrlimit(kind, (value, value))
            except ValueError:
                if LINUX:  # macOS refuses most memory limits.
                    raise


def _counts_processes_per_namespace() -> bool:
    # Before Linux 5.14 the limit counted the user's whole desktop, and would have refused the first fork.
    major, minor = os.uname().release.replace("-", ".").split(".")[:2]
    return (int(major), int(minor)) >= (5, 14)
