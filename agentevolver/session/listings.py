"""Listing a folder page by page, for the cost of listing it once."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from agentevolver.capability import compute_in_thread
from agentevolver.workspace import DirectoryEntry, Workspace

KEPT_S = 30
MAX_KEPT = 16

_Place = tuple[Path, str, int, int]
"""A workspace, a folder, a depth and an offset."""


@dataclass(slots=True)
class _Walk:
    found: list[DirectoryEntry]
    rest: Iterator[DirectoryEntry]
    expiry: asyncio.TimerHandle | None = None


class Listings:
    """An unfinished walk is kept a while for its next page. A first page always starts anew."""

    def __init__(self) -> None:
        self._walks: dict[_Place, _Walk] = {}

    async def page(
        self,
        workspace: Workspace,
        path: str,
        depth: int,
        offset: int,
        *,
        limit: int,
        fitting: Callable[[list[DirectoryEntry]], int],
    ) -> tuple[list[DirectoryEntry], int | None]:
        """Return as many of the next `limit` entries as `fitting` counts, and the offset of the rest."""
        walk = self._take((workspace.root, path, depth, offset)) or _Walk(
            [], _walk(workspace, path, depth, offset)
        )
        await compute_in_thread(walk.found.extend, islice(walk.rest, limit + 1 - len(walk.found)))
        count = fitting(walk.found[:limit])
        entries, walk.found = walk.found[:count], walk.found[count:]
        if not walk.found:
            return entries, None
        self._keep((workspace.root, path, depth, offset + count), walk)
        return entries, offset + count

    def _take(self, place: _Place) -> _Walk | None:
        walk = self._walks.pop(place, None)
        if walk and walk.expiry:
            walk.expiry.cancel()
        return walk

    def _keep(self, place: _Place, walk: _Walk) -> None:
        self._take(place)
        self._walks[place] = walk
        walk.expiry = asyncio.get_running_loop().call_later(KEPT_S, self._take, place)
        if len(self._walks) > MAX_KEPT:
            self._take(next(iter(self._walks)))


def _walk(workspace: Workspace, path: str, depth: int, offset: int) -> Iterator[DirectoryEntry]:
    top = len(workspace.resolve(path).relative_to(workspace.root).parts)
    tree = workspace.tree(path, enter=lambda folder: folder.path.count("/") + 1 < top + depth)
    yield from islice(tree, offset, None)
