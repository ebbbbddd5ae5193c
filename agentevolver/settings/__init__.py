"""Changing a running server's settings and secrets, with a history to roll back."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .commands.config import ConfigHistoryParams as ConfigHistoryParams
    from .commands.config import ConfigRollbackParams as ConfigRollbackParams
    from .sealing import SEALING_KEY as SEALING_KEY
    from .sealing import Sealer as Sealer
    from .server import SECRETS_LOCK as SECRETS_LOCK
    from .server import ConfigVersions as ConfigVersions
    from .server import writing_files as writing_files
    from .types import ConfigChange as ConfigChange
    from .types import ConfigHistory as ConfigHistory
    from .types import ModelSaved as ModelSaved
else:
    __getattr__ = lazy_exports(__name__)
