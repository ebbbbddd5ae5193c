"""Exports that load on first use."""

import ast
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path


def lazy_exports(package: str) -> Callable[[str], object]:
    """Return a `__getattr__` that makes real the imports under a package's `if TYPE_CHECKING:`.

    Each name is thus written once, where type checkers and editors see it too.
    """

    def load(name: str) -> object:
        if (source := _sources(package).get(name)) is None:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(source, package), name)
        setattr(sys.modules[package], name, value)
        return value

    return load


@cache
def _sources(package: str) -> dict[str, str]:
    tree = ast.parse(Path(str(sys.modules[package].__file__)).read_bytes())
    return {
        alias.name: "." * statement.level + (statement.module or "")
        for block in tree.body
        if isinstance(block, ast.If)
        for statement in block.body
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }
