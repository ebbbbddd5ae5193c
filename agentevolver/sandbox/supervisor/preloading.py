"""Importing granted packages before any fork, so that no call pays for them.

Only under bubblewrap, where the supervisor can reach no more than its children. If the import leaves anything
that a fork would break or that calls could share, the supervisor ends, and the server starts one without it.
"""

import gc
import importlib
import io
import os
import random
import resource
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from typing import Any

_HARMLESS_THREADS = {"jemalloc_bg_thd"}
"""That allocator, which pyarrow has, looks after its own across a fork."""
_WARM_UPS = 10
"""Python rewrites a function once it has run about this often. Better here than in every child."""


def preload(plan: dict[str, Any]) -> list[Callable[[], None]]:
    """Return what a child can rehearse, to copy the pages that a use of these packages writes to."""
    packages = plan["packages"]
    names = [name for name in plan["preload"] if PathFinder.find_spec(name.partition(".")[0], packages)]
    if not names:
        return []
    for kind, limit in ((resource.RLIMIT_DATA, "memory_bytes"), (resource.RLIMIT_FSIZE, "file_bytes")):
        resource.setrlimit(kind, (plan[limit], resource.getrlimit(kind)[1]))
    os.environ.update(plan["env"])
    os.chdir("/")
    before = _leftovers(plan)
    sys.path[:0] = packages
    for name in names:
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            if error.name != name:  # Otherwise it is a class or a function of its package.
                raise
    rehearsals = [_use_pandas] if "pandas" in sys.modules else []
    for rehearse in rehearsals * _WARM_UPS:
        rehearse()
    sys.stdout.flush()
    if (child := os.fork()) == 0:  # A library that is safe to fork stops its threads now.
        os._exit(0)
    os.waitpid(child, 0)
    if left := _leftovers(plan) - before:
        sys.exit(f"Its packages cannot be kept loaded, since they leave {min(left)}.")
    _reseed_each_child()
    return rehearsals


def _leftovers(plan: dict[str, Any]) -> set[str]:
    found = {f"the descriptor {number}" for number in os.listdir("/proc/self/fd")}
    for thread in os.listdir("/proc/self/task"):
        with open(f"/proc/self/task/{thread}/comm") as file:
            found |= set() if file.read().strip() in _HARMLESS_THREADS else {f"the thread {thread}"}
    for folder in {plan["env"]["HOME"], "/tmp", "/dev/shm"}:
        found |= {f"the file {folder}/{name}" for name in os.listdir(folder)}
    return found


def _use_pandas() -> None:
    """Its first use imports and caches more, which costs several times as much as reading a small file."""
    table = sys.modules["pandas"].read_csv(io.BytesIO(b"name,size,price\na,1,0.5\nb,2,1.5\n"))
    table.groupby("name")["price"].sum().to_dict()
    (table["size"] * table["price"]).sum()


def _reseed_each_child() -> None:
    """A generator that was seeded during the import would give every call the same numbers."""
    own = getattr(random.seed, "__self__", None)  # The standard library sees to this one.
    seeds: list[Callable[[], object]] = [
        each.seed for each in gc.get_objects() if type(each) is random.Random and each is not own
    ]
    seeds += [sys.modules[name].seed for name in ("numpy.random", "torch.random") if name in sys.modules]
    for seed in seeds:
        os.register_at_fork(after_in_child=seed)
