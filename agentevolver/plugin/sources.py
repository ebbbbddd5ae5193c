"""Importing from editable installs, whose folders the command takes off `sys.path`."""

import re
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import EntryPoint
from pathlib import Path

from agentevolver.workspace import WritableFolders, protect_package, source_folders


class SourceFinder:
    """Finds a plugin's package in that plugin's own folder, and other modules only where no agent writes."""

    def __init__(self, home: Path) -> None:
        self._writable = WritableFolders(home)
        self._packages: dict[str, list[str]] = {}
        self._folders: list[str] = []

    def refresh(self, plugins: Sequence[EntryPoint]) -> None:
        """Take the plugins that are installed now, and protect their packages."""
        self._folders = [each for each in source_folders() if each not in sys.path]
        self._packages = {re.split(r"\W", each.value)[0]: _own_folders(each) for each in plugins}
        for name in self._packages:
            protect_package(name)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if path is not None:
            return None
        if own := PathFinder.find_spec(name, self._packages.get(name, [])):
            return own
        spec = PathFinder.find_spec(name, self._folders)
        return None if spec is None or self._is_writable(spec) else spec

    def _is_writable(self, spec: ModuleSpec) -> bool:
        places = spec.submodule_search_locations or [spec.origin or ""]
        return any(self._writable.holding(Path(each)) for each in places)


def _own_folders(plugin: EntryPoint) -> list[str]:
    files = (plugin.dist and plugin.dist.files) or ()
    return source_folders(Path(each.locate()) for each in files if each.suffix == ".pth")
