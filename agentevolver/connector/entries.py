"""`Entries`: an operator's reading and writing of `mcp.json`."""

from pathlib import Path
from typing import Any

from agentevolver.capability import Conflict, NotFound
from agentevolver.config import (
    MAX_SETTINGS_FILE_BYTES,
    Config,
    ConfigError,
    read_settings_file,
    write_private,
)

from .editing import masked, unmasked, with_entry
from .file import ConfiguredServer, configured, written_entries
from .variables import Variables

Entry = dict[str, Any]


class Entries:
    """The file as it is now. It raises `ConfigError` for a broken one, so that no edit by hand is lost."""

    def __init__(self, path: Path, config: Config) -> None:
        self._path = path
        self._config = config
        self._text = read_settings_file(path)
        self._written, inputs = written_entries(self._text, path)
        self._variables = Variables(config, inputs)

    def shown(self, name: str) -> Entry:
        if name not in self._written:
            raise NotFound(f"{self._path.name} has no server named {name[:128]!r}.")
        written = self._written[name]
        return masked(written, self._config.redactor) if isinstance(written, dict) else {}

    def checked(self, name: str, entry: Entry) -> tuple[Entry, ConfiguredServer]:
        """Return an edited entry with its secrets put back, and what it means."""
        shown = self.shown(name) if name in self._written else None
        entry = unmasked(entry, shown or None, self._written.get(name))
        server = configured(entry, self._config, self._variables)
        if server.error:
            raise ConfigError(server.error)
        return entry, server

    def save(self, name: str, entry: Entry, replaces: Entry | None) -> None:
        if replaces is None and name in self._written:
            raise Conflict(f"There is already a server named {name}. Edit it, or choose another name.")
        if replaces is not None and replaces != self.shown(name):
            raise Conflict(f"The entry of {name} has changed since you read it, so nothing was saved.")
        self._write(with_entry(self._text, name, self.checked(name, entry)[0]))

    def remove(self, name: str) -> None:
        self.shown(name)
        self._write(with_entry(self._text, name, None))

    def _write(self, text: str) -> None:
        written_entries(text, self._path)  # Raises if there are too many servers, or a name is bad.
        if len(text.encode()) > MAX_SETTINGS_FILE_BYTES:
            raise ConfigError(f"{self._path.name} may have at most {MAX_SETTINGS_FILE_BYTES:,} bytes.")
        try:
            write_private(self._path, text)
        except OSError as error:
            raise ConfigError(f"Cannot write {self._path}: {error.strerror}.") from None
