"""A tool call in a line or a few."""

import json
from collections.abc import Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from agentevolver.terminal import hanging, one_line, plain, plural, render_diff
from agentevolver.tool import ToolCompleted, ToolStarted

MAX_SUBJECT_CHARS = 300
RESULT_LINES = 4
DIFF_LINES = 20
SLOW_MS = 1000

_SUBJECTS = ("command", "pattern", "path", "url", "question", "agent", "name")
_READERS = ("read_file", "list_dir", "glob", "grep", "fetch_page")
_TODO_MARKS = {"completed": ("✓", "dim"), "in_progress": ("▸", "bold"), "pending": ("·", "")}


def describe_call(name: str, arguments: dict[str, Any]) -> Text:
    """Return the tool's name, and the argument that says most about the call."""
    subject = next((arguments[key] for key in _SUBJECTS if isinstance(arguments.get(key), str)), None)
    if subject is None and name not in ("todo", "submit_plan"):
        subject = " ".join(f"{key}={json.dumps(each, ensure_ascii=False)}" for key, each in arguments.items())
    return one_line(plain(name, "bold"), (subject or "")[:MAX_SUBJECT_CHARS])


def describe_start(call: ToolStarted) -> Text:
    if call.batch is None:
        return describe_call(call.name, call.arguments)
    return one_line(plain(call.name, "bold"), f"× {call.batch:,}")


def render_result(heading: Text, result: ToolCompleted, nested: Sequence[Text] = ()) -> RenderableType:
    """Show a `tool.completed` under the description of its call, with a summary of the calls it made."""
    facts = []
    if result.version:
        facts.append(f"v{result.version}")
    if result.duration_ms >= SLOW_MS:
        facts.append(f"{result.duration_ms / 1000:.1f} s")
    mark = Text("●", "green") if result.success else Text("✗", "red")
    title = one_line(mark, heading, plain(" ".join(f"· {fact}" for fact in facts), "dim"))
    body = _body(result)
    return Group(title, *nested, *([hanging(Text("  └", "dim"), body)] if body else []))


def _body(result: ToolCompleted) -> RenderableType | None:
    name, data = result.name, result.data
    fields = data if isinstance(data, dict) and result.success and not result.digest else {}
    if name in ("write_file", "edit_file") and fields.get("diff"):
        changes = fields["diff"].splitlines()[2:]
        return Group(render_diff("\n".join(changes[:DIFF_LINES])), *_more(len(changes) - DIFF_LINES))
    if name == "todo" and fields.get("items"):
        marks = [(item["text"], *_TODO_MARKS[item["status"]]) for item in fields["items"]]
        return Group(*(plain(f"{mark} {text}", style) for text, mark, style in marks))
    text = result.message or ("" if data is None else json.dumps(data, ensure_ascii=False))
    lines = text.strip("\n").split("\n") if text.strip() else []
    if name in _READERS and fields and len(lines) > 1:
        return plain(plural(len(lines), "line"), "dim")
    if len(lines) == 1 and not result.success:
        return plain(lines[0][: MAX_SUBJECT_CHARS * 2], "red")
    # A command's verdict is at the end of its output.
    kept = lines[-RESULT_LINES:] if name == "shell" else lines[:RESULT_LINES]
    shown = [one_line(plain(line[:MAX_SUBJECT_CHARS].rstrip("\r"), "dim")) for line in kept]
    more = _more(len(lines) - RESULT_LINES)
    return Group(*(more + shown if name == "shell" else shown + more)) if lines else None


def _more(count: int) -> list[Text]:
    return [Text(f"… {plural(count, 'more line')}", "dim")] if count > 0 else []
