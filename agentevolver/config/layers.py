"""The places a setting can come from, and the rule that picks between them. No I/O."""

import io
import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from .types import SECTIONS, ConfigError, Origin, Section, Settings

PREFIX = "AGENTEVOLVER_"
_PASTED = "\u00a0\u2018\u2019\u201c\u201d"
_KEY_PART = re.compile(r'(?:^|\.)(?:"([^"]+)"(?=\.|$)|([^.]*))')

S = TypeVar("S", bound=Section)
Key = tuple[str, ...]


def split_key(dotted: str) -> Key:
    """As in TOML, a part that has a dot of its own is put in double quotes."""
    return tuple(quoted or bare for quoted, bare in _KEY_PART.findall(dotted)) if dotted else ()


@dataclass(frozen=True, slots=True)
class Layer:
    """The values that one source gives, nested as in `config.toml`."""

    origin: Origin
    values: dict[str, Any]
    path: Path | None = None
    text: str = ""
    saved: bool = True
    """False for an edit that is only being tried, whose lines nobody could look up."""

    def find(self, key: Key) -> Any:
        """Return the value at `key`, or None if this source does not give one."""
        value: Any = self.values
        for part in key:
            value = value.get(part) if isinstance(value, dict) else None
        return value

    def locate(self, key: Key) -> str:
        """Say where a person should look to change `key`."""
        variable = PREFIX + "__".join(key).upper()
        match self.origin:
            case "config.toml":
                return f"{self.path}, line {_line_of(key, self.text)}"
            case ".env":
                return f"{variable} in {self.path}"
            case "environment":
                return variable
            case _:
                return "The flag"


def parse_toml(text: str, path: Path) -> Layer:
    try:
        return Layer("config.toml", tomllib.loads(text), path, text)
    except RecursionError:
        raise ConfigError(f"{path} is nested too deeply.") from None
    except ValueError as error:
        reason, _, place = str(error).partition(" (at ")
        lines = text.rstrip("\n").split("\n")
        line = int(found[1]) if (found := re.match(r"line (\d+)", place)) else len(lines)
        written = "".join(lines[line - 1 : line])
        if any(mark in written for mark in _PASTED):
            reason += ". It holds a no-break space or a curly quote; type it again with plain ones"
        elif written.startswith("```"):
            reason += ". Remove the Markdown fence"
        raise ConfigError(f"{path}, line {line}: {reason}.") from None


def parse_dotenv(text: str, path: Path) -> dict[str, str]:
    """Return the variables in a `.env` file. Values are literal: `$NAME` is not expanded."""
    if not text:
        return {}
    from dotenv.parser import parse_stream

    variables = {}
    for binding in parse_stream(io.StringIO(text)):
        if binding.error:
            # The line itself is left out, since it probably holds a secret.
            source = binding.original.string
            line = binding.original.line + source[: len(source) - len(source.lstrip())].count("\n")
            raise ConfigError(f"{path}, line {line}: expected NAME=value.")
        if binding.key and binding.value:
            variables[binding.key] = binding.value
    return variables


def from_variables(origin: Origin, variables: Mapping[str, str], path: Path | None = None) -> Layer:
    """Read `AGENTEVOLVER_<KEY>` and `AGENTEVOLVER_<TABLE>__<KEY>`. A list or table is written as JSON."""
    values = {}
    for name, text in variables.items():
        key = name.removeprefix(PREFIX).lower().replace("__", ".")
        if name.startswith(PREFIX) and text and ("." in key or key in Settings.model_fields):
            try:
                values[key] = json.loads(text) if text.startswith(("[", "{")) else text
            except ValueError:
                values[key] = text
    return Layer(origin, nest(values), path)


def nest(values: Mapping[str, Any]) -> dict[str, Any]:
    """Turn dotted keys into tables, leaving out the values that are None."""
    nested: dict[str, Any] = {}
    for dotted, value in values.items():
        if value is not None:
            for part in reversed(split_key(dotted)):
                value = {part: value}
            nested = _merge(nested, value)
    return nested


def _merge(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {key: _merge(under.get(key), value) for key, value in over.items()}


def resolve(section: type[S], layers: Sequence[Layer]) -> S:
    """Validate a section from `layers`, of which the first to give a key wins."""
    table = split_key(section.table)
    values: Any = {}
    for layer in reversed(layers):
        if (given := layer.find(table)) is not None:
            values = _merge(values, given)
    if isinstance(values, dict):
        values = {key: value for key, value in values.items() if not _is_foreign(section, key, value)}
    try:
        return section.model_validate(values)
    except ValidationError as invalid:
        error = invalid.errors(include_input=False)[0]
        key = (*table, *map(str, error["loc"]))
        reason = error["msg"].removeprefix("Value error, ")
        if error["type"] == "extra_forbidden" and len(error["loc"]) == 1:
            reason = f"there is no such setting. Choose from {', '.join(section.model_fields)}"
        elif error["type"] == "extra_forbidden":
            reason = "there is no such setting"
        elif error["type"] in ("tuple_type", "list_type", "frozen_set_type"):
            reason = 'write it as a list, such as ["a", "b"]'
        raise ConfigError(f"{_location_of(key, layers)}{'.'.join(key)}: {reason.rstrip('.')}.") from None


def _is_foreign(section: type[Section], key: str, value: Any) -> bool:
    """Is this another section's table? It may be a plugin's that has not loaded yet."""
    if key in section.model_fields or not isinstance(value, dict):
        return False
    return section.holds_tables or f"{section.table}.{key}" in SECTIONS


def _location_of(key: Key, layers: Sequence[Layer]) -> str:
    for length in range(len(key), 0, -1):
        for layer in layers:
            if layer.find(key[:length]) is not None:
                return f"{layer.locate(key[:length])}: " if layer.saved else ""
    return ""


def _line_of(key: Key, text: str) -> int:
    """Return the line that sets `key`, or else the nearest table that holds it."""
    table: Key = ()
    nearest = (0, 1)
    for number, line in enumerate(text.split("\n"), start=1):
        if header := re.match(r"\s*\[+([^\]]+)\]", line):
            here = table = _toml_key(header[1])
        elif "=" in line:
            here = table + _toml_key(line.partition("=")[0])
        else:
            continue
        if here[: len(key)] == key:
            return number
        if key[: len(here)] == here and len(here) > nearest[0]:
            nearest = (len(here), number)
    return nearest[1]


def _toml_key(text: str) -> Key:
    return tuple(part.strip(" \t\"'") for part in text.split("."))
