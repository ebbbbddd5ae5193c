"""The instructions that a project keeps for agents, in any of its folders."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from agentevolver.capability import AgentEvolverError, NotFound
from agentevolver.config import decode_text

from .search import GENERATED_FOLDERS
from .server import Workspace

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
"""The first that a folder has is the one that counts."""
MAX_INSTRUCTION_BYTES = 32_000


@dataclass(frozen=True, slots=True)
class Instructions:
    path: str
    text: str
    """Its secrets are not masked yet."""


def instructions_in(
    workspace: Workspace, folder: str = ".", max_bytes: int = MAX_INSTRUCTION_BYTES
) -> Instructions | None:
    """Return a folder's own instructions, if it has any that may be read."""
    for name in INSTRUCTION_FILES:
        path = PurePosixPath(folder, name).as_posix()
        try:
            chunk = workspace.read_range(path, 0, max_bytes)
        except NotFound:
            continue
        except AgentEvolverError:
            return None
        text = decode_text(chunk.data).removesuffix("\ufffd").strip()  # The cut may fall inside a character.
        rest = "" if chunk.eof else f"\n[Read {path} for the rest.]"
        return Instructions(path, text + rest) if text or rest else None
    return None


def subfolders_above(path: str) -> list[str]:
    """Return the folders that hold a relative path, outermost first, without the workspace itself.

    They end before a generated one such as `node_modules`, whose instructions are another project's.
    """
    folders = []
    for folder in reversed(PurePosixPath(path).parents[:-1]):
        if folder.name in GENERATED_FOLDERS:
            break
        folders.append(folder.as_posix())
    return folders
