"""Reading the installed packages' entry points. Nothing of a plugin is imported."""

import importlib
import logging
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from itertools import groupby

from .entry_points import CLI_ENTRY_POINTS, ENTRY_POINTS

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Found:
    entry: EntryPoint
    package: str
    version: str
    cli: EntryPoint | None
    clash: str | None
    """Why neither may load, if another package gives its plugin the same name."""


def find_plugins() -> dict[str, Found]:
    importlib.invalidate_caches()
    try:
        entries = sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: (entry.name, entry.value))
    except Exception as error:
        # The standard library reads every package's entry points, and gives up at one that is malformed.
        logger.warning("No plugins are loaded, because some package's metadata is broken: %r", error)
        return {}
    return {name: _found([*namesakes]) for name, namesakes in groupby(entries, lambda entry: entry.name)}


def _found(namesakes: list[EntryPoint]) -> Found:
    entry, packages = namesakes[0], [each.dist.name if each.dist else "" for each in namesakes]
    groups = entry.dist.entry_points.select(group=CLI_ENTRY_POINTS, name=entry.name) if entry.dist else ()
    clash = f"The packages {' and '.join(sorted(packages))} give a plugin this name. Keep only one."
    return Found(
        entry=entry,
        package=packages[0],
        version=entry.dist.version if entry.dist else "",
        cli=next(iter(groups), None),
        clash=clash if len(namesakes) > 1 else None,
    )
