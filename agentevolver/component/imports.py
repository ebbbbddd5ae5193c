"""Which modules a version's worker may import before its code runs."""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from agentevolver.capability import SMALL_SOURCE_CHARS, Remembered

MAX_MODULES = 64
_PREPARES = re.compile(r"environ\[[^\]]*\]\s*=(?!=)|environ\.(setdefault|update)|putenv|sys\.(path|modules)")


async def preloadable(files: Mapping[str, str]) -> tuple[str, ...]:
    """Return what the files import, and nothing if they set something up that an import could depend on."""
    size = sum(len(text) for name, text in files.items() if name.endswith(".py"))
    return await _remembered(tuple(files.items()), small=size <= SMALL_SOURCE_CHARS)


def _preloadable(files: tuple[tuple[str, str], ...]) -> tuple[str, ...]:
    sources = [text for name, text in files if name.endswith(".py")]
    if any(map(_PREPARES.search, sources)):
        return ()
    own = {PurePosixPath(name).parts[0].removesuffix(".py") for name, _ in files}
    names = dict.fromkeys(name for source in sources for name in _imported(source))
    others = tuple(name for name in names if name.partition(".")[0] not in own and "__" not in name)
    return others[:MAX_MODULES]


_remembered = Remembered(_preloadable, 256)


def parse_python(source: str) -> ast.Module | None:
    """Return the syntax tree, or `None`: the sandbox is where a syntax error is put into words."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def _imported(source: str) -> Iterator[str]:
    tree = parse_python(source)
    for node in ast.walk(tree) if tree else ():
        match node:
            case ast.Import(names=names):
                yield from (each.name for each in names)
            case ast.ImportFrom(module=str(module), names=names, level=0):
                yield module
                yield from (f"{module}.{each.name}" for each in names if each.name != "*")
