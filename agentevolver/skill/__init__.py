"""Skills in the Agent Skills format, loaded in stages."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .choosing import given_examples as given_examples
    from .parsing import parse_skill_file as parse_skill_file
    from .parsing import with_description as with_description
    from .results import SkillDetail as SkillDetail
    from .results import SkillPage as SkillPage
    from .results import TunedSkill as TunedSkill
    from .results import TunedVersion as TunedVersion
    from .server import Skills as Skills
    from .tuning import Tuner as Tuner
    from .types import MAX_EXAMPLE_CHARS as MAX_EXAMPLE_CHARS
    from .types import SKILL_FILE as SKILL_FILE
    from .types import Files as Files
    from .types import Skill as Skill
    from .types import SkillFile as SkillFile
    from .types import SkillSource as SkillSource
else:
    __getattr__ = lazy_exports(__name__)
