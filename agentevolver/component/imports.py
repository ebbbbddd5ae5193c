"""Which modules a version's worker may import before its code runs."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath

MAX_MODULES = 64
_PREPARES = re.compile(r"environ\[[^\]]*\]\s*=(?!=)|environ\.(setdefault|update)|putenv|sys\.(path|modules)")


@lru_cache(maxsize=256)
def preloadable(files: tuple[tuple[str, str], ...]) -> tuple[str, ...]:
    """Return what the files import, and nothing if they set something up that an import could depend on."""
    sources = [text for name, text in files if name.endswith(".py")]
    if any(map(_PREPARES.search, sources)):
        return ()
    own = {PurePosixPath(name).parts[0].removesuffix(".py") for name, _ in files}
    names = dict.fromkeys(name for source in sources for name in _imported(source))
    return tuple(name for name in names if name.partition(".")[0] not in own and "__" not in name)[
        :MAX_MODULES
    ]


def _imported(source: str) -> Iterator[str]:
    with warnings.catch_warnings(action="ignore"):
        try:
            tree = ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                yield from (each.name for each in names)
            case ast.ImportFrom(module=str(module), names=names, level=0):
                yield module
                yield from (f"{module}.{each.name}" for each in names if each.name != "*")
