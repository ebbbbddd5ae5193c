"""The settings and secrets of one runtime."""

import asyncio
import logging
import os
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from .addresses import hide_passwords
from .files import read_settings_file, write_private
from .layers import Key, Layer, S, from_variables, nest, parse_dotenv, parse_toml, resolve, split_key
from .redactor import REDACTED, Redactor
from .secrets import Secrets
from .types import SECTIONS, ConfigError, Origin, Section, Setting, Settings
from .watching import watch

logger = logging.getLogger(__name__)

DEFAULT_HOME = "~/.agentevolver"


def find_home(home: str | Path | None = None, environ: Mapping[str, str] = os.environ) -> Path:
    """Return the home that was given, else `AGENTEVOLVER_HOME`, else the default. Nothing is read."""
    return Path(home or environ.get("AGENTEVOLVER_HOME") or DEFAULT_HOME).expanduser().resolve()


class Config:
    """Flags, then the environment, then the home's `.env`, then `config.toml`, then defaults."""

    def __init__(
        self, home: Path, env_file: Path, environ: Mapping[str, str], flags: Mapping[str, Any]
    ) -> None:
        self.home = home
        self.path = home / "config.toml"
        self.env_file = env_file
        self.problem: str | None = None
        """Why the files on disk are not the settings in force, if they are not."""
        self.redactor = Redactor()
        self.redactor.add_variables(environ)
        self._environ = dict(environ)
        self._fixed = (Layer("flag", nest(flags)), from_variables("environment", environ))
        self._dotenv, self._layers = self._read()
        self._first_layers = self._layers
        self._sections: dict[type[Section], Any] = {}
        self._listeners: list[Callable[[], None]] = []
        self._watcher: asyncio.Task[None] | None = None
        self.secrets = Secrets(home / "secrets.json", self.variable, self.redactor)
        self.section(Settings)

    @classmethod
    def load(
        cls,
        home: str | Path | None = None,
        env_file: str | Path | None = None,
        *,
        environ: Mapping[str, str] | None = None,
        **overrides: Any,
    ) -> Self:
        """Read a home's settings, creating the home if need be. Raises `ConfigError`.

        `overrides` are the flags: `model="openai:…"`, or a table such as `shell={"timeout_s": 5}`.
        One that is None was not given. `environ` stands in for the process's environment.
        """
        environ = os.environ if environ is None else environ
        home = find_home(home, environ)
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise ConfigError(f"Cannot use {home} as the home: {error.strerror}.") from None
        dotenv = Path(env_file).expanduser().absolute() if env_file else home / ".env"
        if env_file and not dotenv.exists():
            raise ConfigError(f"There is no file at {dotenv}.")
        return cls(home, dotenv, environ, overrides)

    @property
    def settings(self) -> Settings:
        return self.section(Settings)

    @property
    def text(self) -> str:
        """The last good `config.toml`."""
        return self._layers[-1].text

    def section(self, section: type[S]) -> S:
        """Return a table's values as they are now. It costs one lookup, so call it on each use."""
        current: S | None = self._sections.get(section)
        if current is None:
            current = self._sections[section] = self._resolve(section)
        return current

    def variable(self, name: str) -> str | None:
        """Return a variable from the environment or the home's `.env`. An empty one is unset."""
        return self._environ.get(name) or self._dotenv.get(name)

    def describe(self) -> list[Setting]:
        """List every declared setting with its source. Secrets are hidden."""
        return [setting for table in sorted(SECTIONS) for setting in self._describe(SECTIONS[table])]

    def unknown_tables(self) -> list[str]:
        """List the tables of `config.toml` that nothing reads: a typing slip, or an absent plugin's."""
        tables = {name: each for name, each in self._layers[-1].values.items() if isinstance(each, dict)}
        return list(_unread(tables))

    def check(self) -> None:
        """Raise `ConfigError` unless every declared table is valid."""
        self._check(self._layers)

    def preview(self, section: type[S], text: str) -> S:
        """Return a table's values if `config.toml` read `text`, and no flag or variable hid any of it."""
        return resolve(section, (replace(parse_toml(text, self.path), saved=False), *self._layers[:-1]))

    def write(self, text: str) -> None:
        """Replace `config.toml` and apply it. Invalid text raises `ConfigError` and changes nothing."""
        edited = replace(parse_toml(text, self.path), saved=False)
        self._check((*self._layers[:-1], edited))
        self._check((edited, *self._layers[:-1]))  # A flag may hide a mistake today, but not for ever.
        write_private(self.path, text)
        self.reload()

    def reload(self) -> None:
        """Read the files again. If one is broken, keep the last good settings and set `problem`."""
        before = (self._dotenv, self._layers, self.problem)
        try:
            dotenv, layers = self._read()
            self._check(layers)
            self._dotenv, self._layers, self._sections = dotenv, layers, {}
            self.secrets.reload()
            self.problem = None
        except ConfigError as error:
            self.problem = self.redactor.redact(hide_passwords(str(error)))
        if before != (self._dotenv, self._layers, self.problem):
            if self.problem:
                logger.warning("Keeping the last good settings. %s", self.problem)
            for listener in tuple(self._listeners):
                listener()

    def on_change(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Call `listener` after the settings or `problem` change. Returns the way to stop."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def watch(self, *paths: Path) -> AsyncGenerator[None, None]:
        """Watch files of the home, which in a cluster other machines also write."""
        return watch(paths, shared=bool(self.settings.temporal_address))

    async def start(self) -> None:
        """Apply edits to the files from now on."""
        self._watcher = self._watcher or asyncio.create_task(self._watch())

    async def close(self) -> None:
        watcher, self._watcher = self._watcher, None
        if watcher:
            watcher.cancel()
            with suppress(asyncio.CancelledError):
                await watcher

    async def _watch(self) -> None:
        async with aclosing(self.watch(self.path, self.env_file, self.secrets.path)) as changes:
            async for _ in changes:
                self.reload()

    def _describe(self, section: type[Section]) -> Iterator[Setting]:
        in_force, edited = self.section(section), resolve(section, self._layers)
        pending = edited.model_dump(mode="json")
        for name, value in in_force.model_dump(mode="json").items():
            key = (*split_key(section.table), name)
            secret = name in section.secret_keys
            waiting = getattr(in_force, name) != getattr(edited, name)
            schema = section.key_schemas().get(name, {})
            yield Setting(
                key=".".join(key),
                value=self._shown(value, secret),
                source=_origin(key, self._first_layers if waiting else self._layers),
                description=schema.get("description", ""),
                json_schema=schema,
                secret=secret,
                restart_required=waiting,
                pending_value=self._shown(pending[name], secret) if waiting else None,
                pending_source=_origin(key, self._layers) if waiting else None,
            )

    def _shown(self, value: Any, secret: bool) -> Any:
        return REDACTED if secret and value else self.redactor.redact_data(hide_passwords(value))

    def _read(self) -> tuple[dict[str, str], tuple[Layer, ...]]:
        dotenv = parse_dotenv(read_settings_file(self.env_file), self.env_file)
        self.redactor.add_variables(dotenv)
        file = parse_toml(read_settings_file(self.path), self.path)
        return dotenv, (*self._fixed, from_variables(".env", dotenv, self.env_file), file)

    def _check(self, layers: tuple[Layer, ...]) -> None:
        for section in tuple(SECTIONS.values()):
            if any(layer.find(split_key(section.table)) is not None for layer in layers):
                resolve(section, layers)

    def _resolve(self, section: type[S]) -> S:
        values = resolve(section, self._layers)
        if section.restart_keys and self._layers is not self._first_layers:
            first = resolve(section, self._first_layers)
            values = values.model_copy(update={key: getattr(first, key) for key in section.restart_keys})
        for key in section.secret_keys:
            if isinstance(value := getattr(values, key), str):
                self.redactor.add(value)
                self.redactor.add_variables({key: value})
        return values


def _origin(key: Key, layers: tuple[Layer, ...]) -> Origin:
    return next((layer.origin for layer in layers if layer.find(key) is not None), "default")


def _unread(values: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in values.items():
        if section := SECTIONS.get(name := prefix + key):  # It refuses the keys that it does not know.
            if section.holds_tables and isinstance(value, dict):
                tables = {inner: each for inner, each in value.items() if isinstance(each, dict)}
                yield from _unread(tables, f"{name}.")
        elif isinstance(value, dict) and any(table.startswith(f"{name}.") for table in SECTIONS):
            yield from _unread(value, f"{name}.")
        else:
            yield name
