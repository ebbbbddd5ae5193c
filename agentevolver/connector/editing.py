"""Changing one entry of `mcp.json`, keeping the rest as it was written, and showing one without secrets."""

import json
import re
import textwrap
from dataclasses import dataclass
from typing import Any

from agentevolver.config import REDACTED, ConfigError, Redactor, hide_passwords

from .file import as_json, without_comments
from .variables import SECRET_NAME

_GAP = re.compile(r"[\s:,]*")
_ASSIGNMENT = re.compile(r"(?<![\w-])([\w-]++)=([^&\s]+)")
_INDENT = " " * 4


@dataclass(frozen=True, slots=True)
class _Member:
    """Where a key of an object, and its value, stand in the text."""

    start: int
    value_start: int
    end: int


def with_entry(text: str, name: str, entry: dict[str, Any] | None) -> str:
    """Return a readable file's text with this entry in it, or without it if `entry` is None."""
    plain = as_json(text)
    top = _members(plain, plain.index("{")) if plain.strip() else {}
    servers = top.get("mcpServers") or top.get("servers")
    if servers is None:
        return json.dumps({"mcpServers": {name: entry}}, indent=2, ensure_ascii=False) + "\n"
    members = _members(plain, servers.value_start)
    old = members.get(name)
    if old and entry is None:
        return _without(text, old, [each.end for each in members.values() if each.end < old.start])
    value = textwrap.indent(json.dumps(entry, indent=2, ensure_ascii=False), _INDENT).lstrip()
    if old:
        return text[: old.value_start] + value + text[old.end :]
    added = f"\n{_INDENT}{json.dumps(name, ensure_ascii=False)}: {value}"
    at = servers.value_start + 1
    return text[:at] + added + ("," if members else "\n  ") + text[at:]


def _members(plain: str, opening: int) -> dict[str, _Member]:
    def past_gap(at: int) -> int:
        return gap.end() if (gap := _GAP.match(plain, at)) else at

    decode, members, at = json.JSONDecoder().raw_decode, {}, opening + 1
    while plain[start := past_gap(at)] != "}":
        name, at = decode(plain, start)
        _, end = decode(plain, value_start := past_gap(at))
        members[name], at = _Member(start, value_start, end), end
    return members


def _without(text: str, member: _Member, earlier_ends: list[int]) -> str:
    bare = without_comments(text)
    before, after = text[: member.start], text[member.end :]
    if bare[member.end :].lstrip().startswith(","):
        comma = bare.index(",", member.end) - member.end
        after = after[:comma] + after[comma + 1 :]
    elif earlier_ends:
        comma = bare.index(",", earlier_ends[-1])
        before = before[:comma] + before[comma + 1 :]
    return before.rstrip(" \t") + after.removeprefix("\n")


def masked(value: Any, redactor: Redactor, name: str = "") -> Any:
    """Hide the secrets that were written into an entry. A `${NAME}` holds none, and is shown."""
    if isinstance(value, dict):
        return {key: masked(item, redactor, key) for key, item in value.items()}
    if isinstance(value, list):  # An argument is named by the option before it.
        options = ["", *(each if re.fullmatch(r"--?[\w-]+", str(each)) else "" for each in value)]
        return [masked(item, redactor, str(option)) for item, option in zip(value, options, strict=False)]
    if not isinstance(value, str):
        return value
    if _is_secret(name, value):
        return REDACTED
    value = _ASSIGNMENT.sub(lambda to: f"{to[1]}={REDACTED}" if _is_secret(to[1], to[2]) else to[0], value)
    return redactor.redact(hide_passwords(value))


def _is_secret(name: str, value: str) -> bool:
    return bool(value and SECRET_NAME.search(name)) and "${" not in value


def unmasked(edited: Any, shown: Any, written: Any) -> Any:
    """Put back what `masked` hid in `written`, wherever an edit has left the mask as it was `shown`."""
    if edited == shown:
        return written
    if isinstance(edited, dict) and isinstance(shown, dict):
        return {key: unmasked(item, shown.get(key), written.get(key)) for key, item in edited.items()}
    if isinstance(edited, list) and isinstance(shown, list):
        hidden = [(mask, item) for mask, item in zip(shown, written, strict=True) if mask != item]
        if [each for each in edited if REDACTED in str(each)] == [mask for mask, _ in hidden]:
            items = (item for _, item in hidden)
            return [next(items) if REDACTED in str(each) else each for each in edited]
    if REDACTED in str(edited):
        raise ConfigError(f"A value with {REDACTED} in it was changed. Write it out, or use ${{NAME}}.")
    return edited
