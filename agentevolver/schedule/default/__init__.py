"""The tools by which an agent sets up schedules, and looks after them."""

from .scheduling import ChangeScheduleTool, ListSchedulesTool, ScheduleTool

__all__ = ["ChangeScheduleTool", "ListSchedulesTool", "ScheduleTool"]
