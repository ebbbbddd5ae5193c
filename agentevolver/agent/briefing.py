"""The paragraphs of the system prompt that this module writes."""

from collections.abc import Sequence
from pathlib import Path

from agentevolver.capability import AgentEvolverError, Listing
from agentevolver.config import Config, decode_text
from agentevolver.workspace import EnvSecrets, Workspace

PROJECT_FILE = "AGENTS.md"
MAX_PROJECT_BYTES = 32_000
MAX_LISTED_AGENTS = 30
MAX_DESCRIPTION_CHARS = 200


async def project_notes(folder: Path, config: Config, secrets: EnvSecrets) -> str:
    """Return the `AGENTS.md` at the top of the workspace, if there is one that may be read."""
    workspace = Workspace(folder, config.home)
    try:
        chunk = workspace.read_range(PROJECT_FILE, 0, MAX_PROJECT_BYTES)
    except AgentEvolverError:
        return ""
    text = decode_text(chunk.data).removesuffix("\ufffd")  # The cut may fall inside a character.
    redactor = await secrets.redactor(folder, changed=False)
    text = redactor.redact(text.strip())
    rest = "" if chunk.eof else f"\n[Read {PROJECT_FILE} for the rest.]"
    return text and f"The project's {PROJECT_FILE}:\n{text}{rest}"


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
