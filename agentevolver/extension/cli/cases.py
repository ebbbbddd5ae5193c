"""The cases that a component's later versions must pass."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from agentevolver.terminal import (
    AsJson,
    ask,
    asynchronous,
    connect,
    pages,
    print_json,
    print_table,
    remark,
    target,
)

from .component import SHORT_ID_CHARS, Component, Name, Reason, opened, split_name
from .reporting import tell

if TYPE_CHECKING:
    from ..results import CasesAdded
    from ..types import CaseEntry

MAX_SHOWN_CHARS = 200

app = typer.Typer(
    name="cases", help="Hold out, list, retire, restore and settle cases.", no_args_is_help=True
)

CaseId = Annotated[str, typer.Argument(metavar="CASE", help="Its id, or the first 8 characters.")]


@app.command("list")
@asynchronous
async def list_(name: Name, as_json: AsJson = False) -> None:
    """List the inherited and held-out cases."""
    from ..results import CasePage

    async with opened(name) as component:
        found = pages(component.client, CasePage, "extension.cases.list", **component.key)
        cases = [each async for page in found for each in page.cases]
    if as_json:
        print_json({"cases": cases})
        return
    rows = (
        (
            each.case_id[:SHORT_ID_CHARS],
            "retired" if each.retired else each.role,
            each.origin,
            _text(each),
        )
        for each in cases
    )
    print_table(["id", "role", "origin", "case"], rows, "It has no inherited or held-out case.")


@app.command()
@asynchronous
async def add(
    name: Annotated[
        str, typer.Argument(help="Its name, or KIND/NAME. An unknown name is taken for a tool's.")
    ],
    file: Annotated[Path, typer.Argument(help="A JSON list of cases.")],
    as_json: AsJson = False,
) -> None:
    """Add cases that authors cannot see. They may come before the first version."""
    from agentevolver.capability import NotFound
    from agentevolver.config import find_home
    from agentevolver.terminal import plural

    from ..folder import read_cases
    from ..results import CasesAdded
    from .transfer import with_uploads

    cases = read_cases(file.expanduser(), find_home(target.home))
    kind, bare = split_name(name)
    kind, has_version = kind or "tool", False
    async with connect() as client:
        with suppress(NotFound):
            component = await Component.find(client, name)
            kind, has_version = component.detail.kind, bool(component.detail.versions)
        cases = await with_uploads(client, cases)
        result = await ask(client, CasesAdded, "extension.cases.add", kind=kind, name=bare, cases=cases)
    known = len(cases) - result.added
    already = f"; it had {known} already" if known else ""
    words = f"Held out {plural(result.added, 'case')} for the {kind} {bare}{already}."
    _tell_added(result, words, as_json)
    if not has_version:
        remark("It has no version yet. If you expected one, check the name: agentevolver ext list")


@app.command()
@asynchronous
async def save(
    name: Name,
    call: Annotated[
        str | None, typer.Argument(help="A recorded call's id. Default: the latest crash.")
    ] = None,
    expect: Annotated[
        str | None, typer.Option(metavar="JSON", help="The right answer. Default: it must be refused.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Hold out a call that crashed, with its files."""
    from agentevolver.capability import InvalidRequest, NotFound

    from ..results import CasesAdded, RecordedCalls

    try:
        expectation = {"expect_failure": True} if expect is None else {"expect": json.loads(expect)}
    except (ValueError, RecursionError):
        raise InvalidRequest("--expect takes JSON, so put text in double quotation marks.") from None
    async with opened(name) as component:
        if call is None:
            calls = (await component.ask(RecordedCalls, "extension.calls")).calls
            call = next((each.recorded_call for each in calls if each.outcome == "crashed"), None)
        if call is None:
            raise NotFound(f"The {component} has no recorded crash.")
        result = await component.ask(
            CasesAdded, "extension.cases.save", recorded_call=call, expectation=expectation
        )
    _tell_added(result, "Held out." if result.added else "It is held out already.", as_json)


@app.command()
@asynchronous
async def restore(name: Name, case_id: CaseId, as_json: AsJson = False) -> None:
    """Put a retired case back in force."""
    from ..results import CasesAdded

    async with opened(name) as component:
        result = await component.ask(CasesAdded, "extension.cases.restore", case_id=case_id)
    _tell_added(result, "Restored.", as_json)


@app.command()
@asynchronous
async def retire(name: Name, case_id: CaseId, reason: Reason = "", as_json: AsJson = False) -> None:
    """Take a case out of force."""
    from agentevolver.protocol import Result

    async with opened(name) as component:
        tell(
            await component.ask(Result, "extension.cases.retire", case_id=case_id, reason=reason),
            "Retired.",
            as_json,
        )


@app.command()
@asynchronous
async def settle(
    name: Name,
    case_id: CaseId,
    ruling: Annotated[
        Literal["uphold", "dismiss"], typer.Argument(help="dismiss if the version is right, uphold if not.")
    ],
    version: Annotated[str | None, typer.Option(help="The version that is right, if several differ.")] = None,
    as_json: AsJson = False,
) -> None:
    """Rule on a dispute, or on one of the examiner's cases."""
    from agentevolver.protocol import Result

    async with opened(name) as component:
        digest = await component.digest(version)
        result = await component.ask(
            Result, "extension.cases.settle", case_id=case_id, ruling=ruling, digest=digest
        )
    tell(result, "Upheld. It is your case from now on." if ruling == "uphold" else "Dismissed.", as_json)


def _tell_added(result: "CasesAdded", words: str, as_json: bool) -> None:
    tell(result, words, as_json)
    if result.live_failures:
        remark("The live version is flagged, because it fails these:")
    for each in result.live_failures:
        remark(f"{each.given}: {each.detail}")


def _text(entry: "CaseEntry") -> str:
    text = json.dumps(entry.case, ensure_ascii=False) if entry.case else "(too large to show)"
    return text if len(text) <= MAX_SHOWN_CHARS else f"{text[:MAX_SHOWN_CHARS]}…"
