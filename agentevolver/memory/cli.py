"""`agentevolver memory`."""

from pathlib import Path
from typing import Annotated

import typer

from agentevolver.terminal import (
    SOURCE,
    AsJson,
    asynchronous,
    connect,
    pages,
    print_json,
    print_table,
    remark,
    request,
    say,
    target,
)

app = typer.Typer(name="memory", help="Read and correct what agents remember.", no_args_is_help=True)


Tenant = Annotated[str | None, typer.Option(help="The tenant. Default: yours.")]
User = Annotated[str | None, typer.Option(help="The user. Default: you.")]
Agent = Annotated[str | None, typer.Option(help="The agent. Default: default.")]
Source = Annotated[str, typer.Option(help="The front end, such as telegram. The dashboard is terminal too.")]
Project = Annotated[
    str | None, typer.Option(help="A folder of the project whose memory is meant, such as '.'.")
]
Only = Annotated[str | None, typer.Option(help="Only the memories with this value.")]


@app.command("list")
@asynchronous
async def list_(
    tenant: Only = None,
    user: Only = None,
    agent: Only = None,
    source: Only = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """List the scopes that have a memory."""
    from .results import MemoryScopes

    among = _scope(tenant, user, agent, source, project)
    async with connect() as client:
        found = pages(client, MemoryScopes, "memory.list", **among)
        scopes = [scope async for page in found for scope in page.scopes]
    if as_json:
        print_json({"scopes": scopes})
    else:
        rows = [[getattr(each, field) or "-" for field in among] for each in scopes]
        print_table(list(among), rows, "Nothing is remembered.")


@app.command()
def show(
    tenant: Tenant = None,
    user: User = None,
    agent: Agent = None,
    source: Source = SOURCE,
    project: Project = None,
    revision: Annotated[int | None, typer.Option(help="An earlier revision.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a page of memory."""
    from .results import MemoryPage

    page = request(
        MemoryPage, "memory.get", revision=revision, **_scope(tenant, user, agent, source, project)
    )
    if as_json:
        print_json(page)
    elif page.content:
        say(page.content)
    else:
        remark("This page is empty. `agentevolver memory list` shows the others.")


@app.command("set")
def set_(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="A Markdown file, or - for standard input.")],
    tenant: Tenant = None,
    user: User = None,
    agent: Agent = None,
    source: Source = SOURCE,
    project: Project = None,
) -> None:
    """Replace a page of memory."""
    from agentevolver.capability import InvalidRequest
    from agentevolver.config import decode_text

    from .results import MemoryPage

    # Only here: the page of a project that has moved must still be read and cleared.
    if project and not target.url and not Path(project).expanduser().is_dir():
        raise InvalidRequest(f"{project} is not an existing folder, so no agent would read its page.")
    content = decode_text(file.read()).strip("\n")
    page = request(MemoryPage, "memory.set", content=content, **_scope(tenant, user, agent, source, project))
    say(f"The page is at revision {page.revision}.")


@app.command()
def history(
    tenant: Tenant = None,
    user: User = None,
    agent: Agent = None,
    source: Source = SOURCE,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """List the changes to a page."""
    from .results import MemoryHistory

    result = request(MemoryHistory, "memory.history", **_scope(tenant, user, agent, source, project))
    if as_json:
        print_json(result)
    else:
        rows = [[each.revision, each.action, each.author, each.created_at] for each in result.revisions]
        print_table(["revision", "action", "author", "created_at"], rows)


@app.command()
def undo(
    tenant: Tenant = None,
    user: User = None,
    agent: Agent = None,
    source: Source = SOURCE,
    project: Project = None,
) -> None:
    """Take back a page's latest change, and print the page."""
    from .results import MemoryPage

    say(request(MemoryPage, "memory.undo", **_scope(tenant, user, agent, source, project)).content)


@app.command()
def clear(
    tenant: Only = None,
    user: Only = None,
    agent: Only = None,
    source: Only = None,
    project: Project = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Delete memories for good. Without --user or --tenant, only your own."""
    from .results import ClearedMemories

    if not yes:
        typer.confirm("This deletes their history too, and cannot be undone. Go on?", abort=True, err=True)
    result = request(ClearedMemories, "memory.clear", **_scope(tenant, user, agent, source, project))
    say(f"Cleared {result.cleared} {'memory' if result.cleared == 1 else 'memories'}.")


def _scope(
    tenant: str | None, user: str | None, agent: str | None, source: str | None, project: str | None
) -> dict[str, str | None]:
    return {"tenant": tenant, "user": user, "agent": agent, "source": source, "project": _project(project)}


def _project(given: str | None) -> str | None:
    """Name the project that a folder belongs to. This machine's folders mean nothing to a remote gateway."""
    if not given or target.url:
        return given
    from agentevolver.config import find_home

    from .projects import project_of

    return project_of(Path(given).expanduser().resolve(), find_home(target.home))
