"""Finding the package's modules, their order, and the files that each may have."""

from .exports import lazy_exports
from .server import PACKAGE, find_modules, import_parts, start_order
from .types import Module, ModuleError

__all__ = ["PACKAGE", "Module", "ModuleError", "find_modules", "import_parts", "lazy_exports", "start_order"]
