"""`find_component` and `read_component`. Neither is in a prompt until there is something to find."""

from pydantic import Field

from agentevolver.capability import Context, Kind, NotFound, Response
from agentevolver.component import (
    CatalogueEntry,
    Components,
    Key,
    LiveVersions,
    best_matches,
    clip,
    counted,
    show,
)
from agentevolver.tool import Tool

from ..reports import Reports

MAX_RESULTS = 5
MAX_QUERY_CHARS = 500
MAX_CASES_SHOWN = 5
_SHOWN_CHARS = 300


async def _has_components(ctx: Context) -> bool:
    live_versions = ctx.optional(LiveVersions)
    return live_versions is not None and not await live_versions.is_empty(ctx)


def _waits(entry: CatalogueEntry, *, usable: bool) -> str:
    then = "You can use it now in this session" if usable else "Give read_component that version to see it"
    return f" (Version {entry.version} passed in another session and waits for review. {then}.)"


class FindComponentTool(Tool):
    name: str = Field(default="find_component")
    description: str = Field(default="Search the tools and skills that agents wrote, before writing one.")
    mutates: bool = Field(default=False)

    async def is_available(self, ctx: Context) -> bool:
        return await _has_components(ctx)

    async def __call__(self, query: str, ctx: Context) -> Response:
        live_versions = ctx.require(LiveVersions)
        usable = [
            each
            for each in await live_versions.available(None, ctx)
            if ctx.rights.allows(each.key.kind, each.key.name)
        ]
        waiting = await live_versions.waiting(ctx)
        found = best_matches(query[:MAX_QUERY_CHARS], [*usable, *waiting], MAX_RESULTS)
        await live_versions.adopt([each.key for each in found if each in waiting], ctx)
        await live_versions.keep_listed([entry.key for entry in found], ctx.session_id)
        answering = {each.digest for each in await live_versions.available(None, ctx)}
        lines = [
            f"{each.key.kind} {each.key.name}: {clip(each.description, _SHOWN_CHARS)}"
            + (_waits(each, usable=each.digest in answering) if each in waiting else "")
            for each in found
        ]
        return Response(
            message="\n".join(lines) or "Nothing matches.",
            data=[{"kind": each.key.kind, "name": each.key.name, "version": each.version} for each in found],
        )


class ReadComponentTool(Tool):
    name: str = Field(default="read_component")
    description: str = Field(default="Read such a component's source and cases, to revise it.")
    mutates: bool = Field(default=False)

    async def is_available(self, ctx: Context) -> bool:
        return await _has_components(ctx)

    async def __call__(
        self, name: str, kind: Kind = "tool", version: int | None = None, *, ctx: Context
    ) -> Response:
        key = Key(kind, name)
        entry = await _readable(key, version, ctx) if ctx.rights.allows(kind, name) else None
        if entry is None:
            raise NotFound(f"There is no evolved {kind} named {name[:128]!r}. Try find_component.")
        stored = await ctx.require(Components).version(key, entry.digest)
        cases, hidden = await ctx.require(Reports).inherited(key, ctx.user, MAX_CASES_SHOWN)
        effects = "; ".join([f"mutates={show(stored.mutates)}", *stored.grants.in_words()])
        unseen = f"--- It must also pass {counted(hidden, 'private case')} with another user's files or data."
        parts = [
            f"{name} version {stored.version}, {effects}: {entry.description}",
            *(f"--- {path}\n{text}" for path, text in stored.files.items()),
            *(["--- Some cases that a revision must pass"] if cases else []),
            *(show(case.body, _SHOWN_CHARS) for case in cases),
            *([unseen] if hidden else []),
        ]
        return Response(message="\n".join(parts), data=stored.ref)


async def _readable(key: Key, number: int | None, ctx: Context) -> CatalogueEntry | None:
    """Return the version that answers, or the caller's own that waits if there is none or it is named."""
    live_versions = ctx.require(LiveVersions)
    waiting = next((each for each in await live_versions.waiting(ctx) if each.key == key), None)
    if waiting and (number == waiting.version or (number is None and live_versions.live(key) is None)):
        return waiting
    entry = await live_versions.find(key, ctx)
    if entry and number not in (None, entry.version):
        raise NotFound(f"Version {number} of the {key} cannot be read here. Leave `version` out.")
    return entry
