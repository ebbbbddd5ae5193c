"""A plugin's own table of `config.toml`."""

from collections import Counter
from typing import Any

from agentevolver.capability import RegistrationError, Scope
from agentevolver.config import SECTIONS, Config, Section, names_a_secret

_holders: Counter[str] = Counter()


class PluginSettings(Section):
    """The keys of `[plugins.<name>]`. Read them with `config.section(...)`, each time that you need one.

    A key whose name says so, such as `api_key` or `password`, is a secret. Only the name can say it, because
    the history is also written while the plugin is off, and then nothing else is known of it.
    """

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        """Unlike a module's table, it is declared only once its plugin is on and its values are valid."""
        secrets = set()
        for key, field in cls.model_fields.items():
            if field.is_required():
                raise RegistrationError(f"Give the setting {key} a default.")
            if names_a_secret(key) and field.annotation in (str, str | None):
                secrets.add(key)
            elif (
                key in cls.secret_keys
                or "Secret" in str(field.annotation)
                or (names_a_secret(key) and field.annotation not in (bool, int, float, int | None))
            ):
                raise RegistrationError(
                    f"To keep the setting {key} secret, make it a str whose name ends in "
                    "key, token, secret or password."
                )
        cls.secret_keys = frozenset(secrets)


def table_of(plugin: str) -> str:
    return f'plugins."{plugin}"' if "." in plugin else f"plugins.{plugin}"


def declare(settings: type[PluginSettings], plugin: str, config: Config, scope: Scope) -> None:
    """Have the table shown, checked and written like any other, until `scope` closes."""
    settings.table = table = table_of(plugin)
    config.section(settings)
    settings.key_schemas()  # What would fail here would fail `config.show`.
    SECTIONS[table] = settings
    _holders[table] += 1

    def release() -> None:
        _holders[table] -= 1
        if not _holders[table]:
            del SECTIONS[table]

    scope.defer("its settings", release)
