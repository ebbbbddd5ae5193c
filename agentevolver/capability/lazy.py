"""Exports and extras that load on first use."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from .errors import Unavailable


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


@contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import in the block into an `Unavailable` that gives the install command."""
    try:
        yield
    except ImportError as error:
        raise Unavailable(
            f'{feature} needs {error.name or "an extra"}. In your clone, run: pip install ".[{extra}]"'
        ) from None
