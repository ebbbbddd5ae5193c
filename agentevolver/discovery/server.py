"""Listing the modules, ordering them, and importing their parts."""

from collections.abc import Iterable, Iterator
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib import import_module
from pathlib import Path
from types import ModuleType

from .types import Module, ModuleError

PACKAGE = Path(__file__).parents[1]


def find_modules() -> list[Module]:
    """Return every module, by name. Nothing is read or imported."""
    return [Module(folder) for folder in sorted(PACKAGE.iterdir()) if any(folder.glob("*.py"))]


@cache
def start_order() -> tuple[Module, ...]:
    """Return every module, each after those that its README lists in `depends_on`."""
    modules = {module.name: module for module in find_modules()}
    needs = {name: _depends_on(module) for name, module in modules.items()}
    for name, needed in needs.items():
        if unknown := [each for each in needed if each not in modules]:
            raise ModuleError(f"{name}/README.md depends on {unknown[0]!r}, and there is no such module.")
    try:
        return tuple(modules[name] for name in TopologicalSorter(needs).static_order())
    except CycleError as error:
        circle = " -> ".join(reversed(error.args[1]))
        raise ModuleError(f"These modules depend on each other: {circle}.") from None


def import_parts(part: str, modules: Iterable[Module]) -> Iterator[tuple[Module, ModuleType]]:
    """Import `<part>.py`, or the package `<part>/`, from each of the modules that has one."""
    for module in modules:
        if _has_part(module, part):
            yield module, import_module(module.import_path(part))


@cache
def _has_part(module: Module, part: str) -> bool:
    folder, file = module.folder / part, module.folder / f"{part}.py"
    is_package = any(folder.glob("*.py"))
    if is_package and file.exists():
        raise ModuleError(f"{module.name} has both {part}.py and {part}/. Keep one.")
    if is_package and not (folder / "__init__.py").exists():
        raise ModuleError(f"{module.name}/{part}/ needs an __init__.py.")
    return is_package or file.exists()


def _depends_on(module: Module) -> list[str]:
    import yaml

    readme = module.folder / "README.md"
    try:
        header = yaml.safe_load(readme.read_text(encoding="utf-8").partition("\n---\n")[0])
    except (OSError, yaml.YAMLError) as error:
        raise ModuleError(f"{module.name}/README.md cannot be read: {error}") from None
    match header:
        case {"name": module.name, "depends_on": list(names)}:
            return [str(name) for name in names]
    raise ModuleError(
        f"{module.name}/README.md must begin with frontmatter that has `name: {module.name}` "
        "and a `depends_on` list."
    )
