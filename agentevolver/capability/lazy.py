"""Exports that load on first use."""

import sys
from collections.abc import Callable
from importlib import import_module


def lazy_exports(package: str, *files: str) -> Callable[[str], object]:
    """Return a `__getattr__` that finds the rest of a package's `__all__` in these files, tried in order."""

    def load(name: str) -> object:
        exports = vars(sys.modules[package])
        if name in exports["__all__"]:
            for file in files:
                if name in (found := vars(import_module(f"{package}.{file}"))):
                    return exports.setdefault(name, found[name])
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load
