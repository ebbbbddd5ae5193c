"""Importing from editable installs, whose folders the command takes off `sys.path`."""

import re
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from agentevolver.workspace import WritableFolders, protect_package, source_folders


class SourceFinder:
    """Finds a plugin's own package in any of them, and other modules only where no agent writes."""

    def __init__(self, home: Path) -> None:
        self._writable = WritableFolders(home)
        self._packages: set[str] = set()
        self._folders: list[str] = []

    def refresh(self, entry_points: Sequence[str]) -> None:
        """Take the plugins that are installed now, each as `package.module:name`, and protect them."""
        self._folders = [each for each in source_folders() if each not in sys.path]
        self._packages = {re.split(r"\W", each)[0] for each in entry_points}
        for name in self._packages:
            protect_package(name)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, self._folders) if path is None else None
        return spec if spec and (name in self._packages or not self._is_writable(spec)) else None

    def _is_writable(self, spec: ModuleSpec) -> bool:
        places = spec.submodule_search_locations or [spec.origin or ""]
        return any(self._writable.holding(Path(each)) for each in places)
