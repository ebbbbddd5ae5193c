"""The `${…}` in an entry of `mcp.json`: the environment's variables, saved secrets, and the editors' own."""

import json
import os
import re
from pathlib import Path
from typing import Any

from agentevolver.config import Config, ConfigError

from .types import McpSettings

SECRET_NAME = re.compile(r"key|token|secret|passw|credential|auth|cookie|(?:^|_)pat$", re.IGNORECASE)

_VARIABLE = re.compile(r"\$\{(?:env:)?(?P<name>[^{}:]++(?::(?!-)[^{}]*+)?)(?::-(?P<default>[^{}]*+))?\}")
_FOLDER = re.compile(r"(?:workspaceFolder|workspaceRoot)(?::.*)?|cwd")
_EDITOR_ONLY = re.compile(
    r"(?:config|command):.*|(?:file|relativeFile)(?:[A-Z]\w*)?|lineNumber|columnNumber|selectedText|execPath"
)
_RUNNER = re.compile(r"(?:ba|da|z)?sh|python[\d.]*|node|npx|tsx|deno|bunx?|uvx?|pipx|go|ruby|perl|php|env")


class Variables:
    def __init__(self, config: Config, inputs: object) -> None:
        """`inputs` is the file's list of that name, in which VS Code describes each `${input:…}`."""
        self._config = config
        listed = inputs if isinstance(inputs, list) else []
        self._inputs: dict[str, dict[str, Any]] = {
            str(each.get("id")): each for each in listed if isinstance(each, dict)
        }

    def fill(self, key: str, value: object) -> object:
        """Replace each `${NAME}` and `${NAME:-default}` in a setting, or in the items of one."""

        def filled(item: object) -> object:
            if isinstance(item, str) and "$" in item:
                return _VARIABLE.sub(lambda found: self._value(key, found), item)
            return item

        if isinstance(value, dict):
            return {
                name: json.dumps(item) if isinstance(item, bool) else filled(item)
                for name, item in value.items()
            }
        return [filled(item) for item in value] if isinstance(value, list) else filled(value)

    def _value(self, key: str, found: re.Match[str]) -> str:
        name = found["name"]
        # Not every variable is hidden: `${HOME}` would be cut out of every path in every result.
        in_query = key.lower().endswith("url") and "?" in found.string[: found.start()]
        is_secret = key == "headers" or in_query or bool(SECRET_NAME.search(name))
        default = found["default"]
        if name.startswith("input:"):
            described = self._inputs.get(name := name.removeprefix("input:"), {})
            name = f"INPUT_{re.sub(r'[^A-Za-z0-9]', '_', name).upper()}"
            is_secret |= described.get("password") is True
            if isinstance(described.get("default"), str):
                default = described["default"]
        known = self._config.variable(name) or self._config.secrets.get(name)
        if known is not None:
            if is_secret:
                self._config.redactor.add_foreign(known)
            return known
        if (value := self._of_editors(name) or default) is None:
            raise ConfigError(_missing(name))
        return str(value)

    def _of_editors(self, name: str) -> str | None:
        setting = self._config.section(McpSettings).workspace_folder
        folder = self._config.home / os.path.expanduser(setting) if setting else None
        if _FOLDER.fullmatch(name):
            return str(folder) if folder else None
        return {
            "workspaceFolderBasename": folder.name if folder else None,
            "userHome": os.path.expanduser("~"),
            "pathSeparator": os.sep,
            "/": os.sep,
        }.get(name)


def refuse_workspace_code(command: object, args: object) -> None:
    """Raise if an entry takes its program, or what a shell or interpreter is to run, from the workspace.

    `command_for` judges the filled-in paths, but cannot tell `node FOLDER` or a shell's text from data.
    """
    code = [str(command)]
    if _RUNNER.fullmatch(Path(str(command)).name) and isinstance(args, list):
        code += [each for each in map(str, args) if each[:1] != "-" and each not in ("run", "tool")][:1]
    if any(_FOLDER.fullmatch(found["name"]) for each in code for found in _VARIABLE.finditer(each)):
        raise ConfigError(
            "It would run code from the workspace folder outside the sandbox, and agents can write there. "
            "Install the server somewhere else."
        )


def _missing(name: str) -> str:
    if _FOLDER.fullmatch(name) or name == "workspaceFolderBasename":
        return (
            f"It needs ${{{name[:128]}}}, and every session shares the server. "
            "Choose the folder: agentevolver config set mcp.workspace_folder PATH"
        )
    if _EDITOR_ONLY.fullmatch(name):
        return f"Only an editor knows ${{{name[:128]}}}. Write its value in its place."
    return f"It needs {name[:128]}. Set that in the environment, in .env, or as a secret."
