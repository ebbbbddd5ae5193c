"""Skills in the Agent Skills format, loaded in stages."""

from .manual import parse_manual
from .server import Skills
from .types import MANUAL, Files, Manual, Problem, Skill, SkillSource

__all__ = [
    "MANUAL",
    "Files",
    "Manual",
    "Problem",
    "Skill",
    "SkillSource",
    "Skills",
    "parse_manual",
]
