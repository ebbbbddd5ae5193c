"""Noticing that files have changed."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Iterable
from pathlib import Path

logger = logging.getLogger(__name__)

DEBOUNCE_MS = 400
"""The longest that a burst of writes delays a rescan."""


async def watch(paths: Iterable[Path], *, shared: bool = False) -> AsyncGenerator[None, None]:
    """Yield once when watching has begun, then whenever something at or under `paths` changes.

    A path is a file or a folder, and need not exist yet. No detail is given, since editors save in
    too many ways: rescan, and compare content. Iterate inside `contextlib.aclosing`, and cancel to stop.
    `shared` paths are polled, since the kernel does not tell of what another machine writes.
    """
    given = [path.absolute() for path in paths]
    changed = asyncio.Event()
    while True:
        plan = _plan(given)
        targets, flat, deep = plan
        stop = asyncio.Event()
        watchers = [
            asyncio.create_task(_signal(folders, recursive, shared, targets, changed, stop))
            for folders, recursive in ((flat, False), (deep, True))
            if folders
        ]
        try:
            # Each watcher is in place by its first pause, so the rescan misses nothing.
            await asyncio.sleep(0)
            while plan == _plan(given):
                changed.clear()
                yield
                await changed.wait()
        finally:
            stop.set()
            await asyncio.gather(*watchers)


def _plan(paths: list[Path]) -> tuple[set[Path], set[Path], set[Path]]:
    """Return the paths of interest, the folders to watch shallowly, and those to watch whole."""
    targets = {path.resolve() for path in paths} | {path.parent.resolve() / path.name for path in paths}
    # A watch on a file ends at its first atomic save, so the nearest folder above it is watched.
    flat = {next(filter(Path.is_dir, target.parents), target) for target in targets}
    return targets, flat, set(filter(Path.is_dir, targets))


async def _signal(
    folders: set[Path],
    recursive: bool,
    shared: bool,
    targets: set[Path],
    changed: asyncio.Event,
    stop: asyncio.Event,
) -> None:
    from watchfiles import DefaultFilter, awatch

    noise = DefaultFilter()
    ways_in = {str(path) for target in targets for path in (target, *target.parents)}
    for polling in (shared or None, True):
        try:
            async for _ in awatch(
                *folders,
                watch_filter=noise if recursive else lambda _, path: path in ways_in,
                recursive=recursive,
                debounce=DEBOUNCE_MS,
                stop_event=stop,
                force_polling=polling,
                ignore_permission_denied=True,
            ):
                changed.set()
            return
        except (OSError, RuntimeError) as error:
            # Usually the kernel has run out of watches, and polling needs none.
            logger.warning("Cannot watch %s: %s", ", ".join(map(str, folders)), error)
            changed.set()
