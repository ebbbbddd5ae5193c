"""Named secrets: those in the environment, and those saved in the home."""

import fcntl
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from .files import read_settings_file, write_private
from .redactor import Redactor
from .types import ConfigError

MAX_SECRET_CHARS = 16 * 1024
MAX_SAVED_SECRETS = 256

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,127}")


class Destination(BaseModel):
    """Where a saved key may be sent."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    address: str
    """The address that was entered with it."""
    in_place_of: tuple[str, ...] = ()
    """The addresses that the settings named at the time, and that the person chose not to use."""


class _Saved(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    value: str = Field(repr=False)
    destination: Destination | None = None


class Secrets:
    """Looks a secret up in the environment, then the home's `.env`, then the saved ones."""

    def __init__(self, path: Path, variable: Callable[[str], str | None], redactor: Redactor) -> None:
        self.path = path
        self._variable = variable
        self._redactor = redactor
        self._saved: dict[str, _Saved] = {}
        self.reload()

    def get(self, name: str) -> str | None:
        value = self._variable(name) or (self._saved[name].value if name in self._saved else None)
        if value is not None:
            self._redactor.add(value)
        return value

    def destination(self, name: str) -> Destination | None:
        """Return where the value that `get` returns may be sent, if it was saved with an address."""
        return self._saved[name].destination if name in self._saved and not self._variable(name) else None

    def names(self) -> list[str]:
        """Return the names of the saved secrets."""
        return sorted(self._saved)

    def set(self, name: str, value: str, destination: Destination | None = None) -> None:
        """Save a secret, without the white space that pasting leaves around it.

        Without a `destination`, it takes that of the one that it replaces.
        """
        value = value.strip()
        self._redactor.add(value[:MAX_SECRET_CHARS])
        if not _NAME.fullmatch(name):
            raise ConfigError("Name a secret as you would a variable, such as ANTHROPIC_API_KEY.")
        if not 0 < len(value) <= MAX_SECRET_CHARS or "\0" in value:
            raise ConfigError(f"A secret is text of 1 to {MAX_SECRET_CHARS:,} characters.")
        with self._editing() as saved:
            earlier = saved[name].destination if name in saved else None
            saved[name] = _Saved(value=value, destination=destination or earlier)
            if len(saved) > MAX_SAVED_SECRETS:
                raise ConfigError(f"At most {MAX_SAVED_SECRETS} secrets can be saved. Delete one first.")

    def delete(self, name: str) -> bool:
        """Forget a saved secret, and say whether there was one."""
        with self._editing() as saved:
            return saved.pop(name, None) is not None

    def reload(self) -> None:
        try:
            written = json.loads(read_settings_file(self.path).strip() or "{}")
        except json.JSONDecodeError as error:
            raise ConfigError(f"{self.path}, line {error.lineno}: {error.msg}.") from None
        try:
            saved = {
                name: _Saved.model_validate(entry if isinstance(entry, dict) else {"value": entry})
                for name, entry in written.items()
            }
        except (AttributeError, ValidationError):
            raise ConfigError(f"{self.path} must be a JSON object that maps names to strings.") from None
        for entry in saved.values():
            self._redactor.add(entry.value)
        self._saved = saved

    @contextmanager
    def _editing(self) -> Iterator[dict[str, _Saved]]:
        # The file is replaced on each write, so the lock between processes is on its folder.
        folder = os.open(self.path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            self.reload()
            saved = dict(self._saved)
            yield saved
            if saved != self._saved:
                # A key and its address are one entry, so that no crash can part them.
                written = {
                    name: entry.model_dump() if entry.destination else entry.value
                    for name, entry in saved.items()
                }
                write_private(self.path, json.dumps(written, indent=2, sort_keys=True) + "\n")
                self._saved = saved
        finally:
            os.close(folder)
