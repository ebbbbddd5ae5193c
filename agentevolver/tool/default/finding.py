"""`list_dir`, `glob` and `grep`."""

import asyncio

from agentevolver.capability import Context, InvalidRequest, Response
from agentevolver.sandbox import Fault, Policy, Sandbox
from agentevolver.workspace import (
    GREP_HANDLER,
    DirectoryEntry,
    SearchResult,
    Workspace,
    glob,
    offering_near_names,
    outer_rules,
)

from ..types import Tool

MAX_LISTED = 500
MAX_MATCHES = 200
MAX_NAMED_ENCODINGS = 20
GREP_TIMEOUT_S = 15.0
_ANSWERING_S = 10.0
"""How long a search that has stopped itself may take to say what it found."""
_SUFFIXES = {"directory": "/", "symlink": "@"}


class ListDirTool(Tool):
    name: str = "list_dir"
    description: str = "List a folder."
    mutates: bool = False

    async def __call__(self, ctx: Context, path: str = ".") -> Response:
        workspace = ctx.require(Workspace)
        entries = await asyncio.to_thread(_entries, workspace, workspace.relative(path))
        found = SearchResult([entry.name + _SUFFIXES.get(entry.kind, "") for entry in entries[:MAX_LISTED]])
        if len(entries) > MAX_LISTED:
            found.notes.append(
                f"{len(entries) - MAX_LISTED} more are not shown. Use glob to narrow them down."
            )
        return _listed(found, "entries", "The folder is empty.")


class GlobTool(Tool):
    name: str = "glob"
    description: str = "Find files by name, such as src/**/*.py."
    mutates: bool = False

    async def __call__(self, pattern: str, ctx: Context) -> Response:
        found = await asyncio.to_thread(glob, ctx.require(Workspace), pattern, MAX_LISTED)
        return _listed(found, "paths", "No file matches.")


class GrepTool(Tool):
    name: str = "grep"
    description: str = "Find lines in files by regular expression."
    mutates: bool = False
    timeout_s: float = GREP_TIMEOUT_S

    async def __call__(
        self,
        pattern: str,
        ctx: Context,
        path: str | None = None,
        glob: str | None = None,
        encoding: str | None = None,
    ) -> Response:
        workspace = ctx.require(Workspace)
        request = {
            "workspace": workspace.to_json(),
            "pattern": pattern,
            "path": workspace.relative(path or "."),
            "glob": glob,
            "encoding": encoding,
            "limit": MAX_MATCHES,
            "seconds": self.timeout_s,
            "outer_rules": await asyncio.to_thread(outer_rules, workspace),
        }
        try:
            reply = await ctx.require(Sandbox).call(
                GREP_HANDLER,
                request,
                Policy(workspace.root),
                session_id=ctx.session_id or "",
                timeout_s=self.timeout_s + _ANSWERING_S,
            )
        except Fault as fault:
            raise InvalidRequest(
                f"The search failed. {fault.message} Simplify the pattern or narrow the path."
            ) from None
        if "refusal" in reply.value:
            raise InvalidRequest(reply.value["refusal"])
        return _listed(SearchResult(**reply.value), "matches", "No line matches.")


def _entries(workspace: Workspace, path: str) -> list[DirectoryEntry]:
    with offering_near_names(workspace, path):
        return workspace.entries(path)


def _listed(found: SearchResult, key: str, nothing: str) -> Response:
    # A name on disk need not be valid Unicode, and one such name must not spoil the whole list.
    items = [item.encode(errors="replace").decode() for item in found.items]
    lines = [*(items or [nothing]), *(f"[{note}]" for note in (*found.notes, *_encodings(found)))]
    return Response(message="\n".join(lines), data={key: items, "complete": not found.notes})


def _encodings(found: SearchResult) -> list[str]:
    named = [f"{path} as {encoding}" for path, encoding in found.encodings.items()]
    more = f" and {len(named) - MAX_NAMED_ENCODINGS} more" * (len(named) > MAX_NAMED_ENCODINGS)
    return named and [
        f"Read {', '.join(named[:MAX_NAMED_ENCODINGS])}{more}. If that is wrong, give `encoding`."
    ]
