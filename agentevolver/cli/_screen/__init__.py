"""How conversations and evidence look in a terminal."""

from .canvas import Canvas, columns, hanging, plain, plural
from .evidence import render_checks, render_diff, render_review, render_source, title_of
from .markdown import Prose
from .requests import Request
from .transcript import Transcript

__all__ = [
    "Canvas",
    "Prose",
    "Request",
    "Transcript",
    "columns",
    "hanging",
    "plain",
    "plural",
    "render_checks",
    "render_diff",
    "render_review",
    "render_source",
    "title_of",
]
