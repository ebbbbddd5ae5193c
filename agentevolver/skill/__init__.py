"""Skills in the Agent Skills format, loaded in stages."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .parsing import parse_skill_file as parse_skill_file
    from .results import SkillDetail as SkillDetail
    from .results import SkillPage as SkillPage
    from .server import Skills as Skills
    from .types import SKILL_FILE as SKILL_FILE
    from .types import Files as Files
    from .types import Skill as Skill
    from .types import SkillFile as SkillFile
    from .types import SkillSource as SkillSource
else:
    __getattr__ = lazy_exports(__name__)
