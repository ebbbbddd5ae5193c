"""Built-in tools that ask a person."""

from .asking import AskUserTool, SubmitPlanTool

__all__ = ["AskUserTool", "SubmitPlanTool"]
