"""Source code and diffs, in colour."""

from pathlib import PurePosixPath

from rich.console import RenderableType
from rich.text import Text

from .canvas import plain
from .markdown import highlighted

_DIFF_STYLES = (("+++", "bold"), ("---", "bold"), ("+", "green"), ("-", "red"), ("@@", "cyan"))
_LANGUAGES = {".py": "python", ".md": "markdown", ".json": "json", ".toml": "toml", ".yaml": "yaml"}


def render_diff(diff: str) -> Text:
    return Text("\n", overflow="fold").join(
        plain(line.rstrip("\r"), next((style for start, style in _DIFF_STYLES if line.startswith(start)), ""))
        for line in diff.rstrip("\n").split("\n")
        if not line.startswith(("diff --git ", "new file mode ", "deleted file mode "))
    )


def render_source(path: str, text: str) -> RenderableType:
    return highlighted(text, _LANGUAGES.get(PurePosixPath(path).suffix, "text"))
