"""A tool call in a line or a few, and the request to allow one."""

import json
from collections.abc import Sequence
from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.text import Text

from agentevolver.terminal import Folded, Prose, hanging, one_line, plain, plural, render_diff
from agentevolver.tool import ToolCompleted, ToolStarted

from .types import Request

MAX_SUBJECT_CHARS = 300
RESULT_LINES = 4
DIFF_LINES = 20
SLOW_MS = 1000

_SUBJECTS = ("command", "pattern", "path", "url", "question", "agent", "name")
_SHOWN_BY_A_DIFF = ("content", "old", "new")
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


def render_request(request: Request) -> Panel:
    body: list[RenderableType] = [Prose(request.prompt) if request.kind == "plan" else plain(request.prompt)]
    body += [hanging(Text(f"{n}.", "cyan"), plain(each)) for n, each in enumerate(request.options, 1)]
    # Never shortened: what is cut could be the part that matters.
    if request.kind != "grant":
        body += render_arguments(request.arguments, beside_a_diff=bool(request.diff))
    if request.diff:
        body.append(render_diff(request.diff.split("\n", 2)[-1].removesuffix("\n")))
    title = plain(request.title, "bold")
    return Panel(Group(*body), box.ROUNDED, title=title, title_align="left", border_style="yellow")


def render_arguments(arguments: dict[str, Any], *, beside_a_diff: bool = False) -> list[Text]:
    lines = []
    for key, value in arguments.items():
        if not (beside_a_diff and key in _SHOWN_BY_A_DIFF):
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            lines.append(Text.assemble(plain(f"{key}: ", "cyan"), "\n" * ("\n" in text), plain(text)))
    return lines


def render_checklist(items: Sequence[dict[str, str]]) -> RenderableType:
    marks = [(item["text"], *_TODO_MARKS[item["status"]]) for item in items]
    return Group(*(hanging(Text(mark, style), plain(text, style)) for text, mark, style in marks))


def render_result(call: ToolStarted | None, result: ToolCompleted, nested: Sequence[Text] = ()) -> Folded:
    """Show a `tool.completed` under the description of its call, with a summary of the calls it made."""
    heading = describe_start(call) if call else describe_call(result.name, {})
    facts = []
    if result.version:
        facts.append(f"v{result.version}")
    if result.duration_ms >= SLOW_MS:
        facts.append(f"{result.duration_ms / 1000:.1f} s")
    mark = Text("●", "green") if result.success else Text("✗", "red")
    title = one_line(mark, heading, plain(" ".join(f"· {fact}" for fact in facts), "dim"))

    def under_title(body: RenderableType | None) -> RenderableType:
        return Group(title, *nested, *([hanging(Text("  └", "dim"), body)] if body else []))

    arguments = call.arguments if call else {}
    return Folded(under_title(_body(result)), lambda: under_title(_whole_body(arguments, result)))


def checklist_of(result: ToolCompleted) -> list[dict[str, str]] | None:
    """Return the checklist that a result sets, if it sets one."""
    return _fields(result).get("items") if result.name == "todo" else None


def _fields(result: ToolCompleted) -> dict[str, Any]:
    """Return the data of a built-in tool's success. An evolved tool of the same name may return anything."""
    return result.data if isinstance(result.data, dict) and result.success and not result.digest else {}


def _changes(result: ToolCompleted) -> list[str]:
    diff = _fields(result).get("diff") if result.name in ("write_file", "edit_file") else None
    return diff.splitlines()[2:] if diff else []


def _text(result: ToolCompleted) -> str:
    return result.message or ("" if result.data is None else json.dumps(result.data, ensure_ascii=False))


def _whole_body(arguments: dict[str, Any], result: ToolCompleted) -> RenderableType:
    if items := checklist_of(result):
        return render_checklist(items)
    changes = _changes(result)
    answer = render_diff("\n".join(changes)) if changes else plain(_text(result).strip("\n"), "dim")
    return Group(*render_arguments(arguments, beside_a_diff=bool(changes)), answer)


def _body(result: ToolCompleted) -> RenderableType | None:
    name, fields = result.name, _fields(result)
    if changes := _changes(result):
        return Group(render_diff("\n".join(changes[:DIFF_LINES])), *_more(len(changes) - DIFF_LINES))
    if items := checklist_of(result):
        return render_checklist(items)
    text = _text(result)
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
