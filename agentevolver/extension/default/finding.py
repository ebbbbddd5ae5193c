"""Looking before writing. Neither tool takes up room in a prompt until there is something to find."""

from pydantic import Field

from agentevolver.capability import Context, Kind, NotFound, Response
from agentevolver.component import Components, Key, LiveVersions, best_matches, clip, counted, show
from agentevolver.tool import Tool

from ..reports import Reports

MAX_RESULTS = 5
MAX_QUERY_CHARS = 500
MAX_CASES_SHOWN = 5
_SHOWN_CHARS = 300


async def _has_components(ctx: Context) -> bool:
    live_versions = ctx.optional(LiveVersions)
    return live_versions is not None and not await live_versions.is_empty(ctx)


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
        found = best_matches(query[:MAX_QUERY_CHARS], usable, MAX_RESULTS)
        await live_versions.keep_listed([entry.key for entry in found], ctx.session_id)
        lines = [f"{each.key.kind} {each.key.name}: {clip(each.description, _SHOWN_CHARS)}" for each in found]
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

    async def __call__(self, name: str, kind: Kind = "tool", *, ctx: Context) -> Response:
        key = Key(kind, name)
        entry = await ctx.require(LiveVersions).find(key, ctx) if ctx.rights.allows(kind, name) else None
        if entry is None:
            raise NotFound(f"There is no evolved {kind} named {name[:128]!r}. Try find_component.")
        version = await ctx.require(Components).version(key, entry.digest)
        cases, hidden = await ctx.require(Reports).inherited(key, ctx.user, MAX_CASES_SHOWN)
        effects = "; ".join([f"mutates={show(version.mutates)}", *version.grants.in_words()])
        unseen = f"--- It must also pass {counted(hidden, 'private case')} with another user's files or data."
        parts = [
            f"{name} version {version.version}, {effects}: {entry.description}",
            *(f"--- {path}\n{text}" for path, text in version.files.items()),
            *(["--- Some cases that a revision must pass"] if cases else []),
            *(show(case.body, _SHOWN_CHARS) for case in cases),
            *([unseen] if hidden else []),
        ]
        return Response(message="\n".join(parts), data=version.ref)
