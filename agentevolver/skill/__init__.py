"""Skills in the Agent Skills format, loaded in stages."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .manual import parse_manual as parse_manual
    from .server import Skills as Skills
    from .types import MANUAL as MANUAL
    from .types import Files as Files
    from .types import Manual as Manual
    from .types import Skill as Skill
    from .types import SkillSource as SkillSource
else:
    __getattr__ = lazy_exports(__name__)
