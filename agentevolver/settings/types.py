"""What this module's commands answer. Clients import it, so it imports only data."""

from agentevolver.config import Setting
from agentevolver.model import Probe
from agentevolver.protocol import Result


class Configuration(Result):
    path: str
    version: int
    """The snapshot in force. A write can give it as `expected_version`."""
    settings: list[Setting]
    problem: str | None
    """Why the file on disk is not in force, with the line."""
    unknown_tables: list[str]
    """Tables of the file that nothing reads."""


class ConfigChange(Result):
    version: int
    """The snapshot that this change appended."""
    restart_required: list[str]
    """Keys whose new values apply at the next start."""
    overridden: list[str]
    """Keys whose new values are hidden by a flag or a variable."""


class ConfigSnapshot(Result):
    version: int
    author: str
    """A user's name, or `file` for an edit made by hand."""
    reason: str
    created_at: str
    content: str
    """The file, without its secrets."""


class ConfigHistory(Result):
    snapshots: list[ConfigSnapshot]
    """Newest first."""
    has_more: bool


class ModelSaved(Result):
    probe: Probe
    """Unless it is `ok`, nothing was saved."""
    overridden: list[str]
    """Variables that are used in place of what was saved. `AGENTEVOLVER_MODEL` also stands for a flag."""


class SecretEntry(Result):
    name: str
    overridden: bool
    """A variable of the same name is used instead."""
    address: str | None
    """For a provider's key that was saved with an address: the only one that it is sent to."""


class SecretList(Result):
    secrets: list[SecretEntry]
