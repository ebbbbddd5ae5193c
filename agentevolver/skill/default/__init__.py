"""The tools for using and installing skills. The folders beside them are the built-in skills."""

from .installing import InstallSkillTool, RemoveSkillTool, SearchSkillSourcesTool
from .loading import SkillTool

__all__ = ["InstallSkillTool", "RemoveSkillTool", "SearchSkillSourcesTool", "SkillTool"]
