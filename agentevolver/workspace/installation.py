"""What the server itself runs from, and so what must stay read-only in a workspace that holds it."""

import logging
import os
import shutil
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib import invalidate_caches
from importlib.machinery import PathFinder
from importlib.metadata import Distribution
from importlib.util import find_spec
from pathlib import Path

from .dotfiles import hidden_in

logger = logging.getLogger(__name__)

SYSTEM = tuple(
    Path(prefix, name)
    for prefix in ("/", "/usr", "/usr/local")
    for name in ("bin", "sbin", "lib", "lib64", "libexec")
)
_PACKAGE = Path(__file__).parents[1]
_OF_A_PYTHON = ("bin", "lib", "include", "pyvenv.cfg")
_STARTUP_HOOKS = ("sitecustomize", "usercustomize") if site.ENABLE_USER_SITE else ("sitecustomize",)
_EMPTY_HOOK = '"""Written by AgentEvolver, so that Python starts no file of this name from a workspace."""\n'
_MAX_LINKS = 40

# They belong to the process, as its imports do.
_protected = {_PACKAGE}
_searched: set[Path] = set()


@dataclass(frozen=True, slots=True)
class ProtectedFiles:
    """The server's own files within one writable folder."""

    read_only: tuple[Path, ...]
    """Real paths, none inside another."""
    exposed: tuple[Path, ...]
    """What no sandbox can protect: a link on the way to those files, or a folder on the import path."""

    def covers(self, path: Path) -> bool:
        # Folded, since on a volume that ignores case another spelling reaches the same file.
        return _within(Path(str(path).casefold()), (Path(str(each).casefold()) for each in self.read_only))

    def approval_reason(self, *, enforced: bool = True) -> str | None:
        """Why a person must allow a call that writes there. `enforced` is whether `read_only` is."""
        if at_risk := self.exposed if enforced else (*self.exposed, *self.read_only):
            return f"It could change {at_risk[0]}, which the server itself runs from."
        return None


def protection(folder: Path) -> ProtectedFiles:
    """Return what must not be changed by whoever can write to `folder`."""
    folder = Path(os.path.realpath(folder))
    searched = (*sys.path, *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    found = _protection(folder, (*map(os.path.abspath, searched), *_searched), frozenset(_protected))
    exposed = [*found.exposed, *_open_to_startup_hooks(folder)]
    if not (exposed or found.read_only):
        return found
    hidden = hidden_in(folder)
    return ProtectedFiles(
        tuple(each for each in found.read_only if not _within(each, hidden)),
        tuple(each for each in exposed if not _within(each, hidden)),
    )


def is_protected(path: Path) -> bool:
    """Whether what lies at `path` is the server's own, and so read-only in every workspace."""
    return _within(path, (route(each)[-1] for each in _installed(None, _protected)))


def protect(path: Path) -> None:
    """Count a file or folder among the server's own from now on."""
    _protected.add(path.absolute())


def protect_package(name: str) -> None:
    """Count a top-level package among the server's own, without importing it."""
    spec = None
    with suppress(ImportError, ValueError):
        spec = find_spec(name)
    if spec is None:
        return
    places = [Path(each) for each in spec.submodule_search_locations or filter(None, [spec.origin])]
    _protected.update(places)
    if not (spec.origin and spec.submodule_search_locations):
        # Only a regular package is sure to win over whatever else is put beside it under its name.
        _searched.update(each.parent for each in places)


def source_folders(files: Iterable[Path] | None = None) -> list[str]:
    """Return the folders that `.pth` files add as Python starts, such as those of editable installs."""
    found = []
    if files is None:
        files = (each for folder in _site_folders() for each in sorted(folder.glob("*.pth")))
    for file in files:
        with suppress(OSError):
            lines = os.fsdecode(file.read_bytes()).splitlines()
            named = (each.rstrip() for each in lines if not each.startswith(("#", "import ", "import\t")))
            found += [os.path.abspath(file.parent / each) for each in named if each]
    return found


def close_startup_hooks(folder: Path) -> None:
    """Python imports `sitecustomize` from any source folder, before our code runs. Put an empty one first."""
    if _open_to_startup_hooks(folder):
        with suppress(OSError):  # Then they stay open, and calls that write ask first.
            for name in _missing_hooks():
                with open(hook := Path(sysconfig.get_path("purelib"), f"{name}.py"), "x") as file:
                    file.write(_EMPTY_HOOK)
                logger.info("Wrote %s, because this Python imports from the workspace %s.", hook, folder)
        invalidate_caches()


def break_hard_links(folder: Path) -> None:
    """Give the server its own copy of each package that it shares with the `.venv` in `folder`.

    uv links every environment to one cache, so writing to the project's file would change ours.
    """
    ours = Path(sysconfig.get_path("purelib"))
    for theirs in folder.glob(".venv/lib/*/site-packages"):
        if _same_file(theirs, ours):
            continue
        for metadata in ours.glob("*.dist-info/METADATA"):
            if _same_file(metadata, theirs / metadata.relative_to(ours)):
                # The metadata goes last, so that work which was cut short is taken up again.
                for name in sorted(
                    Distribution.at(metadata.parent).files or (), key=lambda each: each.name == "METADATA"
                ):
                    if _same_file(ours / name, theirs / name):
                        descriptor, copy = tempfile.mkstemp(dir=(ours / name).parent)
                        os.close(descriptor)
                        os.replace(shutil.copy2(ours / name, copy), ours / name)


def route(path: Path) -> list[Path]:
    """Return where each link on the way to `path` lies, and then the real path."""
    links: list[Path] = []
    real, remaining = "/", str(path.absolute()).split("/")
    while remaining and len(links) <= _MAX_LINKS:
        step = os.path.normpath(os.path.join(real, remaining.pop(0)))
        try:
            target = os.readlink(step)
        except OSError:
            real = step
        else:
            links.append(Path(step))
            real = "/" if target.startswith("/") else real
            remaining[:0] = target.split("/")
    return [*links, Path(real)]


@lru_cache(maxsize=256)
def _protection(folder: Path, searched: tuple[str | Path, ...], added: frozenset[Path]) -> ProtectedFiles:
    routes = [route(each) for each in _installed(folder, added) if os.path.exists(each)]
    own = {steps[-1] for steps in routes}
    if _within(folder, own):
        return ProtectedFiles((folder,), ())
    read_only = sorted(each for each in own if folder in each.parents and not _within(each, own - {each}))
    sources = [Path(each) for each in source_folders()]
    # One that is searched before our own could hold another package of our name.
    earlier = sources[: sources.index(_PACKAGE.parent)] if _PACKAGE.parent in sources else []
    steps = [step for each in (*searched, *earlier) for step in route(Path(each))]
    steps += [link for each in routes for link in each[:-1]]
    exposed = (each for each in steps if each.is_relative_to(folder) and not _within(each, read_only))
    return ProtectedFiles(tuple(read_only), tuple(dict.fromkeys(exposed)))


def _installed(workspace: Path | None, added: Iterable[Path]) -> list[Path]:
    paths = [Path(sys.executable), *_site_folders(), *added, *SYSTEM]
    for prefix in map(Path, {sys.prefix, sys.base_prefix}):
        # Not the whole of /usr for a workspace in /usr/src, nor of a project that is its own environment.
        whole = workspace and not workspace.is_relative_to(os.path.realpath(prefix))
        paths += [prefix] if whole else [prefix / part for part in _OF_A_PYTHON]
    return paths


def _site_folders() -> list[Path]:
    user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [Path(each) for each in (*user, *site.getsitepackages())]


@lru_cache(maxsize=256)
def _sources_in(folder: Path) -> tuple[Path, ...]:
    real = (route(Path(each))[-1] for each in source_folders())
    return tuple(each for each in real if each.is_relative_to(folder) and not is_protected(each))


def _open_to_startup_hooks(folder: Path) -> tuple[Path, ...]:
    sources = _sources_in(folder)
    return sources if sources and _missing_hooks() else ()


def _missing_hooks() -> list[str]:
    first = [sysconfig.get_path("stdlib"), *map(str, _site_folders())]
    return [name for name in _STARTUP_HOOKS if PathFinder.find_spec(name, first) is None]


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(each) for each in folders)
