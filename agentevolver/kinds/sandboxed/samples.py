"""Calls of our own, with no effect, on which a worker and its waiting child warm up."""

from collections.abc import Mapping
from typing import Any

ENTRY = "tool.py"

_FUNCTION = '''
def sample(text: str) -> list[str]:
    """Repeat a text."""
    return [text]
'''
_CLASS = """
from pydantic import Field
from agentevolver import Response, Tool

class Sample(Tool):
    name: str = Field(default="sample")
    mutates: bool = Field(default=False)

    async def __call__(self, text: str, sizes: list[int] | None = None) -> Response:
        return Response(data=[text])
"""
FUNCTION_CALL: dict[str, Any] = {"name": "sample", "files": {ENTRY: _FUNCTION}, "arguments": {"text": ""}}
CLASS_CALL = FUNCTION_CALL | {"files": {ENTRY: _CLASS}}


def call_like(files: Mapping[str, str]) -> dict[str, Any]:
    """Return the sample that does most of what this tool does. A wrong guess costs only a little time."""
    return CLASS_CALL if "Tool)" in files[ENTRY] or "function_tool" in files[ENTRY] else FUNCTION_CALL
