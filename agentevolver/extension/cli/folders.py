"""Components as plain files: proposing, importing and exporting them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentevolver.terminal import (
    AsJson,
    ask,
    asynchronous,
    connect,
    print_json,
    print_table,
    remark,
    request,
    target,
)

from .component import Kind, Name, Reason, VersionOrLive, opened
from .deciding import Examine
from .reporting import conclude, show_report, tell

if TYPE_CHECKING:
    from agentevolver.client import Client
    from agentevolver.component import ProposalReport

    from ..folder import Bundle

app = typer.Typer()

Promote = Annotated[bool, typer.Option("--promote", help="Make it live if it passes.")]


@app.command()
@asynchronous
async def propose(
    path: Annotated[
        Path, typer.Argument(help="A component's folder, or its one file with cases.json beside it.")
    ],
    name: Annotated[str | None, typer.Option(help="Default: the folder's name, or the file's.")] = None,
    kind: Annotated[Kind | None, typer.Option(help="Default: what its files show.")] = None,
    reason: Reason = "",
    retire: Annotated[
        list[str] | None, typer.Option(metavar="CASE", help="Ask that an inherited case be retired.")
    ] = None,
    examine: Examine = False,
    promote: Promote = False,
    as_json: AsJson = False,
) -> None:
    """Put a component through the gate. Exits with 1 unless it passes."""
    from agentevolver.config import find_home

    from ..folder import read_bundle

    bundle = read_bundle(path.expanduser(), find_home(target.home), kind=kind, name=name)
    if not bundle.proposal.cases:
        remark("It has no cases. They go in cases.json, beside its source.")
    async with connect() as client:
        report = await _submit(client, bundle, promote, reason=reason, retire=retire or [], examine=examine)
    conclude(report, as_json)
    if not _succeeded(report, promote):
        raise typer.Exit(1)


@app.command("import")
@asynchronous
async def import_(
    path: Annotated[Path, typer.Argument(help="A component's folder, or a folder of such folders.")],
    promote: Annotated[bool, typer.Option("--promote", help="Make each one live that passes.")] = False,
    as_json: AsJson = False,
) -> None:
    """Put exported components through this home's gate. Exits with 1 unless they all pass."""
    from agentevolver.capability import AgentEvolverError
    from agentevolver.config import find_home

    from ..folder import component_folders, in_order_of_use, read_bundle

    reports, problems = [], []
    folders = in_order_of_use(component_folders(path.expanduser()), find_home(target.home))
    async with connect() as client:
        for folder in folders:
            try:
                bundle = read_bundle(folder, find_home(target.home))
                reports.append(await _submit(client, bundle, promote, reason=f"Imported from {folder.name}."))
            except AgentEvolverError as error:
                problems.append({"path": str(folder), "reason": error.message})
                remark(f"passed over {folder}: {error.message}")
            else:
                if not as_json:
                    show_report(reports[-1])
    if as_json:
        print_json({"reports": reports, "problems": problems})
    if problems or not all(_succeeded(report, promote) for report in reports):
        raise typer.Exit(1)


@app.command()
@asynchronous
async def export(
    name: Name,
    version: VersionOrLive = None,
    parent: Annotated[
        Path, typer.Option("--in", metavar="FOLDER", help="Where to make its folder. Default: here.")
    ] = Path(),
    held_out: Annotated[
        bool, typer.Option("--held-out", help="Include the held-out cases. Keep them where no agent works.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite an earlier export.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a version and its cases as a folder of plain files, fit for git."""
    from agentevolver.config import find_home

    from ..folder import write_folder
    from ..results import ComponentExport
    from .transfer import download

    async with opened(name) as component:
        digest = await component.digest(version)
        page = await component.ask(ComponentExport, "extension.export", digest=digest, held_out=held_out)
        files = dict(page.files)
        while cursor := page.next_cursor:
            page = await component.ask(
                ComponentExport, "extension.export", digest=page.digest, held_out=held_out, cursor=cursor
            )
            for path, text in page.files.items():
                files[path] = files.get(path, "") + text
        contents = {path: text.encode() for path, text in files.items()}
        contents |= {path: await download(component.client, each) for path, each in page.case_files.items()}
    folder = parent.expanduser() / component.detail.name
    for stray in write_folder(folder, find_home(target.home), contents, replace=replace):
        remark(
            f"{folder / stray} is no part of this version, and was left. Delete it, or an import takes it in."
        )
    written = {"version": page.version, "digest": page.digest, "files": sorted(contents), "path": str(folder)}
    tell(written, f"Wrote version {page.version} of the {component} to {folder}.", as_json)


@app.command()
def scan(as_json: AsJson = False) -> None:
    """Say what came of each folder in the home's components/, once its last save is checked."""
    from ..results import ComponentFolders

    result = request(ComponentFolders, "extension.scan")
    if as_json:
        print_json(result)
        return
    rows = ((Path(each.path).name, each.state, each.detail) for each in result.folders)
    print_table(["folder", "state", "detail"], rows, f"{result.path} holds no folder.")


async def _submit(client: "Client", bundle: "Bundle", promote: bool, **params: object) -> "ProposalReport":
    from agentevolver.component import ProposalReport

    from ..results import LiveVersion
    from .transfer import with_uploads

    proposal = bundle.proposal
    key = {"kind": proposal.key.kind, "name": proposal.key.name}
    if bundle.held_out:
        await client.call("extension.cases.add", key, cases=await with_uploads(client, bundle.held_out))
    report = await ask(
        client,
        ProposalReport,
        "extension.propose",
        **key,
        **params,
        files=proposal.files,
        cases=await with_uploads(client, proposal.cases),
        description=proposal.description,
        mutates=proposal.mutates,
        grants=proposal.grants.model_dump(),
    )
    if promote and report.verdict == "passed" and report.live != report.digest:
        if _never_did_a_task(report):
            note = "It was not promoted, because one of its own tasks failed in every run."
            return report.model_copy(update={"notes": (*report.notes, note)})
        now = await ask(
            client, LiveVersion, "extension.promote", **key, digest=report.digest, bring_back=False
        )
        return report.model_copy(update={"live": now.live})
    return report


def _never_did_a_task(report: "ProposalReport") -> bool:
    """A skill or an agent passes if it does no worse than what is live. That is for a person to weigh."""
    return any(case.trials and not case.trials.passes for case in report.check("own_cases").cases)


def _succeeded(report: "ProposalReport", promote: bool) -> bool:
    return report.verdict == "passed" and (report.live == report.digest or not promote)
