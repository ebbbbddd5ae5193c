"""Reading `mcp.json` as other MCP clients, and people, write it."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agentevolver.capability import describe_invalid
from agentevolver.config import Config, ConfigError, read_settings_file

from .types import ServerSpec
from .variables import SECRET_NAME, Variables, refuse_workspace_code

MAX_SERVERS = 100
MAX_NAME_CHARS = 128

_KEYS = frozenset(ServerSpec.model_fields) - {"auto_approve"} | {
    *("transport", "serverUrl", "httpUrl", "autoApprove", "alwaysAllow", "enabled", "description")
}
# Strings are matched so that they are passed over. An unclosed one runs on, which keeps the scan linear.
_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_COMMA_AT_AN_END = re.compile(r",(?=\s*+[}\]])")
_TRAILING_COMMA = re.compile(rf"{_STRING}|{_COMMA_AT_AN_END.pattern}", re.DOTALL)
_HINTS = {
    **dict.fromkeys("'“”‘’", ' Use straight double quotes (").'),
    "\xa0": " That is a no-break space.",
    "`": " Remove the Markdown fence.",
}


@dataclass(frozen=True, slots=True)
class ConfiguredServer:
    """What the file says of one server. Without a `spec` it is either broken or switched off."""

    spec: ServerSpec | None = None
    error: str | None = None
    warnings: tuple[str, ...] = ()


def read_servers(path: Path, config: Config) -> dict[str, ConfiguredServer]:
    """Return the entries by name. Raises `ConfigError` only if the file as a whole cannot be read."""
    servers, inputs = written_entries(read_settings_file(path), path)
    variables = Variables(config, inputs)
    return {name: configured(written, config, variables) for name, written in servers.items()}


def written_entries(text: str, path: Path) -> tuple[dict[str, Any], object]:
    """Return the entries as they were written, and the file's `inputs`."""
    document = _parse(text, path)
    servers = document.get("mcpServers", document.get("servers")) if isinstance(document, dict) else None
    if servers is None and document == {}:
        return {}, None
    if not isinstance(servers, dict):
        raise ConfigError(f'{path} must look like {{"mcpServers": {{"name": {{"command": "…"}}}}}}.')
    if len(servers) > MAX_SERVERS or not all(
        0 < len(name) <= MAX_NAME_CHARS and name.isprintable() for name in servers
    ):
        raise ConfigError(
            f"{path} may list {MAX_SERVERS} servers, named in 1 to {MAX_NAME_CHARS} printable characters."
        )
    return servers, document.get("inputs")


def without_comments(text: str) -> str:
    return _blanked(_COMMENT, text) if "//" in text or "/*" in text else text


@lru_cache(maxsize=2)  # One edit reads the old file and the new one several times each.
def as_json(text: str) -> str:
    """Turn comments and trailing commas into spaces, so that everything else keeps its line and column."""
    text = without_comments(text)
    return _blanked(_TRAILING_COMMA, text) if _COMMA_AT_AN_END.search(text) else text


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _parse(text: str, path: Path) -> Any:
    text = as_json(text)
    try:
        return json.loads(text, object_pairs_hook=_unique) if text.strip() else {}
    except json.JSONDecodeError as error:
        hint = _HINTS.get(text[error.pos : error.pos + 1], "")
        raise ConfigError(f"{path}, line {error.lineno}, column {error.colno}: {error.msg}.{hint}") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: {error}.") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key[:MAX_NAME_CHARS]!r} appears twice")
        found[key] = value
    return found


def configured(written: object, config: Config, variables: Variables) -> ConfiguredServer:
    if not isinstance(written, dict):
        return ConfiguredServer(error="Its entry must be an object with a command or a url.")
    given = {key: value for key, value in written.items() if value is not None}
    if given.get("disabled") is True or given.get("enabled") in (False, "false"):
        return ConfiguredServer()
    warnings = tuple(
        f"The key {key[:64]!r} is not known, and was ignored." for key in sorted(given.keys() - _KEYS)
    )
    if not isinstance(given.get("oauth"), dict):
        given.pop("oauth", None)  # Some clients take `true` or `false` here.
    try:
        refuse_workspace_code(given.get("command"), given.get("args"))
        spec = ServerSpec.model_validate(
            {key: variables.fill(key, given[key]) for key in given.keys() & _KEYS}
        )
    except ValidationError as error:
        return ConfiguredServer(error=f"Its entry is wrong: {describe_invalid(error)}.", warnings=warnings)
    except ConfigError as error:
        return ConfiguredServer(error=error.message, warnings=warnings)
    for name, value in (*spec.env.items(), *spec.headers.items()):
        if SECRET_NAME.search(name) and not value.startswith(("/", "http://", "https://")):
            config.redactor.add_foreign(value.removeprefix("Bearer "))
    config.redactor.add_foreign(spec.oauth.client_secret or "")
    return ConfiguredServer(None if spec.disabled else spec, warnings=warnings)
