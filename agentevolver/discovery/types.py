"""A module of this package."""

from dataclasses import dataclass
from pathlib import Path


class ModuleError(Exception):
    """A module is laid out wrongly. The message names the file and the fix."""


@dataclass(frozen=True, slots=True)
class Module:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    def import_path(self, part: str) -> str:
        return f"{self.folder.parent.name}.{self.name}.{part}"
