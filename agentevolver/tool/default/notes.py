"""`think` and `todo`. Their only effect is to be in the log, where the model and the person can read them."""

import re

from agentevolver.capability import Response, TooLarge

from ..types import Tool

MAX_TODO_ITEMS = 100
_ITEM = re.compile(r"\s*(?:[-*]\s+)?(?:\[([ xX>]?)\])?(.*)", re.DOTALL)
_STATUSES = {"x": "completed", "X": "completed", ">": "in_progress"}


class ThinkTool(Tool):
    name: str = "think"
    description: str = "Reason through a hard step before acting."
    mutates: bool = False

    async def __call__(self, thought: str) -> Response:
        return Response(message="Noted.")


class TodoTool(Tool):
    name: str = "todo"
    description: str = "Set the checklist of a long task. Begin an item with [x] if done, [>] if under way."
    mutates: bool = False

    async def __call__(self, items: list[str]) -> Response:
        if len(items) > MAX_TODO_ITEMS:
            raise TooLarge(f"The list may have at most {MAX_TODO_ITEMS} items.")
        parsed = [
            {"text": match[2].strip(), "status": _STATUSES.get(match[1], "pending")}
            for match in map(_ITEM.match, items)
            if match and match[2].strip()
        ]
        done = sum(item["status"] == "completed" for item in parsed)
        return Response(message=f"{done} of {len(parsed)} done.", data={"items": parsed})
