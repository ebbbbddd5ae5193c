"""Edits to `config.toml` that keep a person's comments and layout. Each returns the new text."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

from .addresses import hide_passwords
from .credentials import names_a_secret
from .layers import Key, Layer, parse_toml, split_key
from .redactor import REDACTED
from .server import Config
from .types import SECTIONS, ConfigError

MAX_KEY_PARTS = 8


def assign(config: Config, values: Mapping[str, Any]) -> str:
    """Set keys such as `limits.tasks_per_hour`, and remove those whose value is None."""
    _require_valid_file(config)
    changes = {_writable(config, dotted, value): _without_nulls(value) for dotted, value in values.items()}
    return _edited(config.text, changes)


def _require_valid_file(config: Config) -> None:
    if config.problem:
        raise ConfigError(f"Mend the file or roll back first, so that no edit is lost. {config.problem}")


def _without_nulls(value: Any) -> Any:
    """TOML has no null, and a table that was read from `config.show` has one for each key that is not set."""
    if not isinstance(value, dict):
        return value
    return {name: _without_nulls(item) for name, item in value.items() if item is not None}


def _writable(config: Config, dotted: str, value: Any) -> Key:
    key = split_key(dotted)
    known = [".".join(each) for each in _declared()]
    if len(key) > MAX_KEY_PARTS or not any(key[: len(each)] == each for each in _declared()):
        close = difflib.get_close_matches(dotted, known, n=1)
        hint = f"Did you mean {close[0]}?" if close else "`agentevolver config show` lists them."
        raise ConfigError(f"There is no setting {dotted!r}. {hint}")
    if any(_is_secret(config, *leaf) for leaf in _leaves(value, key)):
        raise ConfigError(
            "That would put a secret in config.toml. Set the variable "
            f"AGENTEVOLVER_{'__'.join(key).upper()} in {config.env_file} instead. A key for a provider "
            "or a tool is saved with `agentevolver secret set`."
        )
    return key


def without_secrets(config: Config) -> str:
    """Return the file in force, less any secret that was written into it by hand."""
    text = config.redactor.redact(hide_passwords(_edited(config.text, dict.fromkeys(_secrets(config)))))
    return text.replace(REDACTED, "")  # What is left is in comments, which a rollback writes to the file.


def restore(config: Config, snapshot: str) -> str:
    """Return a snapshot's text, with the secrets that the file holds now put back."""
    return _edited(snapshot, _secrets(config))


def restore_table(config: Config, table: str, snapshot: str) -> str:
    """Return the file with one table as it is in a snapshot, but for its secrets."""
    _require_valid_file(config)
    then, now = table_in(snapshot, table), table_in(config.text, table)
    changed = [name for name in now | then if now.get(name) != then.get(name)]
    return restore(
        config, _edited(config.text, {(*split_key(table), name): then.get(name) for name in changed})
    )


def table_in(text: str, table: str) -> dict[str, Any]:
    value: Any = tomllib.loads(text)
    for part in split_key(table):
        value = value.get(part) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _declared() -> Iterator[Key]:
    for table, section in SECTIONS.items():
        yield from ((*split_key(table), name) for name in section.model_fields)
        if section.model_config.get("extra") == "allow":
            yield split_key(table)


def _secrets(config: Config) -> dict[Key, Any]:
    file: Layer = parse_toml(config.text, config.path)
    return {key: value for key, value in _leaves(file.values, ()) if _is_secret(config, key, value)}


def _leaves(value: Any, key: Key) -> Iterator[tuple[Key, Any]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, (*key, name))
    elif value is not None:
        yield key, value


def _is_secret(config: Config, key: Key, value: Any) -> bool:
    section = SECTIONS.get(".".join(key[:-1]))
    if section is not None and key[-1] in section.secret_keys:
        return True
    if hide_passwords(str(value)) != str(value):
        return True
    # A declared key is secret only if it says so. Any other is judged by its name.
    name = key[-1] if isinstance(value, str) and key not in _declared() else ""
    return names_a_secret(name) or REDACTED in config.redactor.redact(str(value))


def _edited(text: str, changes: dict[Key, Any]) -> str:
    if not changes:
        return text
    import tomlkit

    document = tomlkit.parse(text)
    for key, value in changes.items():
        table: Any = document
        for part in key[:-1]:
            if isinstance(table, MutableMapping):
                if part not in table and value is not None:
                    table[part] = {}
                table = table.get(part)
        if value is None:
            if isinstance(table, MutableMapping) and key[-1] in table:
                del table[key[-1]]
            continue
        try:
            table[key[-1]] = value
        except (TypeError, ValueError):
            raise ConfigError(f"{'.'.join(key)} cannot hold that value in TOML.") from None
    return tomlkit.dumps(document)
