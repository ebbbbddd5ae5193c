"""The paragraphs of the system prompt that this module writes."""

from collections.abc import Sequence
from pathlib import Path

from agentevolver.capability import Listing
from agentevolver.config import Config
from agentevolver.workspace import EnvSecrets, Workspace, instructions_in

MAX_LISTED_AGENTS = 30
MAX_DESCRIPTION_CHARS = 200


async def project_notes(folder: Path, config: Config, secrets: EnvSecrets) -> str:
    """Return the instructions at the top of the workspace, if there are any that may be read."""
    found = instructions_in(Workspace(folder, config.home))
    if found is None:
        return ""
    redactor = await secrets.redactor(folder, changed=False)
    return f"The project's {found.path}:\n{redactor.redact(found.text)}"


def team_notes(team: Sequence[Listing], *, chosen: bool) -> str:
    """List who can be delegated to. Built-ins go by their names alone, unless the agent has `chosen` them."""
    team = sorted(team, key=lambda each: each.source != "builtin")
    named = [each.name for each in team if each.source == "builtin" and not chosen]
    described = [each for each in team if chosen or each.source != "builtin"]
    lines = [
        f"- {each.name}: {' '.join(each.description.split())[:MAX_DESCRIPTION_CHARS]}"
        for each in described[:MAX_LISTED_AGENTS]
    ]
    return "\n".join([f"Agents for delegate: {', '.join(named)}", *lines]) if team else ""
