"""`agentevolver doctor`."""

from typing import Annotated

import typer

from agentevolver.terminal import AsJson, asynchronous, print_json, say

app = typer.Typer()


@app.command()
@asynchronous
async def doctor(
    offline: Annotated[
        bool, typer.Option("--offline", help="Contact no model, MCP server or channel.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the settings, sandbox, model, database, cluster, port and MCP servers, and say how to fix each.

    It needs no gateway, and exits with status 1 if a check fails. Asking the model costs a few tokens.
    """
    from dataclasses import asdict

    from ..server import diagnose

    findings = []
    async for finding in diagnose(offline=offline):
        findings.append(finding)
        if not as_json:
            say(f"{finding.status:<5} {finding.check:<10} {finding.detail}")
            if finding.fix:
                say(f"{'':<16} Fix: {finding.fix}")
    healthy = all(finding.status != "fail" for finding in findings)
    if as_json:
        print_json({"ok": healthy, "checks": [asdict(finding) for finding in findings]})
    if not healthy:
        raise typer.Exit(1)
