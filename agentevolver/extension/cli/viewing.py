"""Reading about components."""

from typing import TYPE_CHECKING, Annotated

import typer

from agentevolver.terminal import (
    AsJson,
    asynchronous,
    connect,
    pages,
    print_json,
    print_table,
    remark,
    request,
    say,
)

from .component import SHORT_ID_CHARS, Kind, Name, Version, VersionOrLive, label, opened

if TYPE_CHECKING:
    from agentevolver.component import Author

    from ..types import ComponentSummary

app = typer.Typer()


@app.command("list")
@asynchronous
async def list_(
    kind: Annotated[Kind | None, typer.Option(help="Only this kind.")] = None, as_json: AsJson = False
) -> None:
    """List the components, with the version of each that is live."""
    from ..results import ComponentPage

    async with connect() as client:
        found = pages(client, ComponentPage, "extension.list", kind=kind)
        components = [each async for page in found for each in page.components]
    if as_json:
        print_json({"components": components})
        return
    rows = (
        (
            each.name,
            each.kind,
            each.live_version or "-",
            each.latest_version or "-",
            each.calls or "-",
            _note(each),
            each.description,
        )
        for each in components
    )
    empty = "There are no components. Start one with: agentevolver new tool"
    print_table(["name", "kind", "live", "newest", "calls", "note", "description"], rows, empty)


@app.command()
def inbox(
    closed: Annotated[bool, typer.Option("--closed", help="List the latest decisions instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """List what waits for an operator."""
    from ..results import Inbox

    if closed:
        _print_closed(as_json)
        return
    result = request(Inbox, "extension.inbox")
    if as_json:
        print_json(result)
        return
    rows = (
        (
            label(each),
            each.version,
            each.needs,
            _author(each.author),
            "; ".join(each.cautions) or "-",
            each.reason or each.description,
        )
        for each in result.entries
    )
    print_table(["name", "version", "needs", "author", "note", "why"], rows, "Nothing waits for review.")


def _print_closed(as_json: bool) -> None:
    from ..types import ClosedPage

    result = request(ClosedPage, "extension.closed")
    if as_json:
        print_json(result)
        return
    rows = (
        (label(each), each.version, each.action, each.by or "-", each.at, each.detail)
        for each in result.entries
    )
    print_table(["name", "version", "decision", "by", "time", "note"], rows, "Nothing is closed yet.")


@app.command()
@asynchronous
async def show(name: Name, version: Version = None, as_json: AsJson = False) -> None:
    """Show a version's evidence, and how it differs from the live one."""
    from agentevolver.terminal import Canvas

    from ..types import VersionReview
    from .evidence import render_review

    async with opened(name) as component:
        digest = (await component.version(version)).digest
        if as_json:
            print_json(await component.ask(VersionReview, "extension.review", digest=digest))
            return
        review = await component.review(digest)
    Canvas().print(render_review(review))
    if users := component.detail.used_by:
        remark(f"It is used by {', '.join(map(str, users))}.")
    if flag := component.detail.flag:
        remark(f"Version {flag.version} is flagged. {flag.reason}")
    if component.detail.hidden:
        remark(component.detail.hidden)


@app.command()
@asynchronous
async def history(name: Name, as_json: AsJson = False) -> None:
    """List a component's versions, and every check, grant, ruling, rejection, promotion and rollback."""
    from ..results import HistoryPage

    async with opened(name) as component:
        detail = component.detail
        found = pages(component.client, HistoryPage, "extension.history", **component.key)
        items = [each async for page in found for each in page.items]
    if as_json:
        print_json(dict(detail) | {"items": items})
        return
    versions = [
        (
            each.version,
            each.digest[:SHORT_ID_CHARS],
            each.state,
            each.verdict or "-",
            _author(each.author),
        )
        for each in detail.versions
    ]
    print_table(["version", "digest", "state", "verdict", "author"], versions, "It has no version yet.")
    rows = (
        (each.at, each.action, each.version or "-", each.by or "-", each.detail) for each in reversed(items)
    )
    say()
    print_table(["time", "event", "version", "by", "detail"], rows, "Nothing has happened to it yet.")
    if detail.has_more:
        remark("Only the newest versions are listed.")


@app.command()
@asynchronous
async def source(name: Name, version: VersionOrLive = None, as_json: AsJson = False) -> None:
    """Print a version's files."""
    from ..results import VersionSource

    async with opened(name) as component:
        result = await component.ask(
            VersionSource, "extension.source", digest=await component.digest(version)
        )
    if as_json:
        print_json(result)
        return
    for path, text in result.files.items():
        if len(result.files) > 1:
            say(f"==> {path} <==")
        say(text.removesuffix("\n"))


@app.command()
@asynchronous
async def diff(
    name: Name,
    version: Version = None,
    against: Annotated[str | None, typer.Option(metavar="VERSION", help="Default: the live one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the unified diff that leads to a version from another."""
    from agentevolver.terminal import Canvas, render_diff

    from ..results import VersionDiff

    async with opened(name) as component:
        new, base = await component.version(version), await component.digest(against)
        result = await component.ask(VersionDiff, "extension.diff", digest=new.digest, against=base)
    old = next(
        (each for each in component.detail.versions if each.digest == (base or component.detail.live)), new
    )
    changed = [
        field for field in ("description", "mutates", "grants") if getattr(old, field) != getattr(new, field)
    ]
    if as_json:
        print_json(result)
    elif not result.diff and changed:
        for field in changed:
            remark(f"Its {field} was {getattr(old, field)!r}, and is {getattr(new, field)!r}.")
    elif not result.diff:
        remark("Their files are the same. Compare with another version by --against.")
    elif (canvas := Canvas()).can_redraw:
        canvas.print(render_diff(result.diff))
    else:
        say(result.diff.removesuffix("\n"))  # Unwrapped, so that `git apply` reads it.


@app.command()
@asynchronous
async def usage(name: Name, as_json: AsJson = False) -> None:
    """Show calls, refusals, crashes and latency by version, and what it has saved."""
    from ..results import ComponentUsage
    from ..types import FIGURES

    async with opened(name) as component:
        result = await component.ask(ComponentUsage, "extension.usage")
    if as_json:
        print_json(result)
        return
    rows = (
        (
            each.version,
            each.calls,
            each.refusals,
            each.crashes,
            each.sessions,
            round(each.mean_ms),
            round(each.max_ms),
            each.last_used_at,
        )
        for each in result.versions
    )
    headings = ["version", "calls", "refusals", "crashes", "sessions", "mean_ms", "max_ms", "last_use"]
    print_table(headings, rows, "It has not been used.")
    if result.payoff.saved or result.payoff.with_it.tasks:
        say("")
        print_table(["pay-off", *FIGURES], result.payoff.rows())


def _note(component: "ComponentSummary") -> str:
    notes = {"flagged": component.flag, "hidden": component.hidden, "locked": component.locked}
    return ",".join(word for word, holds in notes.items() if holds) or "-"


def _author(author: "Author") -> str:
    return f"{author.name}{'/agent' * (author.kind == 'agent')}"
