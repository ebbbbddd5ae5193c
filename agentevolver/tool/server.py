"""The process's built-in and plugin tools."""

import re

from agentevolver.capability import Manager, RegistrationError

from .signature import Signature
from .types import NAME_PATTERN, Tool


class ToolManager(Manager[Tool]):
    def check(self, item: Tool) -> None:
        if not re.fullmatch(NAME_PATTERN, item.name):
            raise RegistrationError(
                f"Providers would refuse the tool name {item.name!r}. "
                "Use 1 to 64 letters, digits, underscores and hyphens."
            )
        Signature(item.implementation).schema  # noqa: B018


tool_manager = ToolManager("tool", Tool)
