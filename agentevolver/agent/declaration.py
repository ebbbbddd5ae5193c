"""Reading an agent from YAML, as people and models write it."""

import difflib
import json
import re
from collections.abc import Hashable
from typing import Any

from pydantic import ValidationError, create_model

from agentevolver.capability import InvalidRequest, TooLarge, describe_invalid
from agentevolver.config import decode_text
from agentevolver.tool import NAME_PATTERN

from .types import Agent

MAX_DECLARATION_BYTES = 100_000
MAX_VALUES = 20_000
MAX_DEPTH = 32
_FENCED = re.compile(r"(\n*)```\w* *(\n.*\n)```", re.DOTALL)
_INDENT = re.compile(r"^[ \t\u00a0]+")
_LISTS = ("tools", "skills", "memories", "agents", "deferred_tools", "middleware")
_TEXTS = ("name", "description", "prompt", "input_template", "output_template")
# Each spends the operator's money elsewhere, or is run by the server itself.
_TRUSTED_KEYS = ("model", "settings", "middleware", "input_template", "output_template")
# With one of these, a short schema can keep the server's process busy for years on a single answer.
_UNBOUNDED = re.compile(r'"(pattern|\$\w*[Rr]ef)": "|"(patternProperties|unevaluated(?:Items|Properties))":')


def parse_agent(source: str | bytes, *, name: str | None = None, trusted: bool = True) -> Agent:
    """Return the agent that a YAML document declares, or raise `InvalidRequest` with the cause.

    `name` serves if the document gives none. One that is not `trusted` can only narrow its caller's rights.
    """
    data = source.encode(errors="replace") if isinstance(source, str) else source
    if len(data) > MAX_DECLARATION_BYTES:
        raise TooLarge(f"An agent's file may have at most {MAX_DECLARATION_BYTES:,} bytes.")
    fields = _tidied(_load(_spaced(_unfenced(decode_text(data)))))
    name = fields.pop("name", name)
    if not (isinstance(name, str) and re.fullmatch(NAME_PATTERN, name)):
        raise InvalidRequest("Give the agent a name of 1 to 64 letters, digits, underscores and hyphens.")
    if not trusted:
        _check_untrusted(fields)
    try:
        agent = create_model(name, __base__=Agent, name=(str, name))(**fields)
    except ValidationError as error:
        raise InvalidRequest(f"{describe_invalid(error)}.") from None
    for key in ("description", "prompt"):
        if not getattr(agent, key):
            raise InvalidRequest(f"The agent has no {key}. Add a line that begins `{key}:`.")
    return agent


def _unfenced(text: str) -> str:
    """Take off the Markdown fence that comes with a copy from a chat. Lines keep their numbers."""
    fenced = _FENCED.fullmatch(text.rstrip())
    return fenced[1] + fenced[2] if fenced else text


def _spaced(text: str) -> str:
    """Undo what editors and web pages do to white space: tabs, no-break spaces, and blanks at line ends."""
    lines = [line.rstrip() for line in text.replace(":\u00a0", ": ").split("\n")]
    # Once any line is indented with spaces, a tab may be part of a prompt, and has no certain width.
    tab = "\t" if any(line.startswith(" ") for line in lines) else "  "
    return "\n".join(
        _INDENT.sub(lambda indent: indent[0].replace("\u00a0", " ").replace("\t", tab), line)
        for line in lines
    )


def _load(text: str) -> object:
    import yaml

    from agentevolver.config import ShallowBrackets

    class Loader(ShallowBrackets, yaml.SafeLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
            seen: set[str] = set()
            for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
                if key.value in seen:
                    raise InvalidRequest(f"Line {key.start_mark.line + 1} gives {key.value!r} a second time.")
                seen.add(key.value)
            return super().construct_mapping(node, deep)

    try:
        documents = [each for each in yaml.load_all(text, Loader) if each is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        hint = _hint("".join(text.split("\n")[line : line + 1]))
        raise InvalidRequest(f"Line {line + 1} is not valid YAML: {error.problem}.{hint}") from None
    except RecursionError:
        raise TooLarge(f"It has more than {MAX_DEPTH} levels.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InvalidRequest(f"It is not valid YAML: {str(error).splitlines()[0]}.") from None
    if len(documents) > 1:
        raise InvalidRequest("It holds several YAML documents. Give each agent a file of its own.")
    _check_size(documents)
    return documents[0] if documents else None


def _hint(line: str) -> str:
    if "\t" in line:
        return " Use spaces, not tabs."
    if line.count(": ") > 1 or re.search(r"[*{@`]", line):
        return " Put text that holds `: ` or begins with a symbol in quotes."
    return ""


def _check_size(level: list[Any]) -> None:
    """Count values as they are used, since a few aliases can stand for billions, or for a circle."""
    count = 0
    for _ in range(MAX_DEPTH):
        groups = [
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        ]
        count += sum(map(len, groups))
        if count > MAX_VALUES:
            break
        if not (level := [value for group in groups for value in group]):
            return
    raise TooLarge(f"It holds more than {MAX_VALUES:,} values, or more than {MAX_DEPTH} levels.")


def _tidied(document: object) -> dict[str, Any]:
    if not isinstance(document, dict):
        raise InvalidRequest("It must be lines of `key: value`, with at least a description and a prompt.")
    fields = {}
    for key, value in document.items():
        if key not in Agent.model_fields:
            close = difflib.get_close_matches(str(key).lower()[:64], Agent.model_fields, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"It takes {', '.join(Agent.model_fields)}."
            raise InvalidRequest(f"An agent has no key {str(key)[:64]!r}. {hint}")
        if key in _LISTS and value is None:
            # To some it means none and to others all, and the wrong guess would grant everything.
            raise InvalidRequest(f"`{key}:` is empty. Write `{key}: []` for none, or remove the line.")
        if key in _LISTS and re.search("[“”‘’]", str(value)):
            raise InvalidRequest(f"`{key}` has curly quotes in it. Use straight quotes, or none.")
        if key in _LISTS and isinstance(value, str):
            value = value.replace(",", " ").split()
        elif key in _TEXTS and isinstance(value, str):
            value = value.strip()
        if value is not None:
            fields[key] = value
    return fields


def _check_untrusted(fields: dict[str, Any]) -> None:
    for key in _TRUSTED_KEYS:
        if key in fields:
            raise InvalidRequest(f"An evolved agent cannot set `{key}`. Remove it.")
    if found := _UNBOUNDED.search(json.dumps(fields.get("output_schema"), default=str, skipkeys=True)):
        keyword = found[1] or found[2]
        raise InvalidRequest(f"An evolved agent cannot use `{keyword}` in `output_schema`. Do without it.")
