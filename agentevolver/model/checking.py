"""Whether a setting names a model or a provider that exists.

Plugins add providers, so this cannot be part of reading `config.toml`, which comes before they load.
"""

from collections.abc import Sequence

from agentevolver.config import ConfigError

from .server import provider_named, provider_of
from .settings import is_http
from .types import ModelError


def check_model_setting(key: Sequence[str], value: object) -> None:
    """Raise `ConfigError` if the value could not be used. Settings that are not about models pass."""
    try:
        match key, value:
            case (_, None) | (["examiner" | "second_author"], "off"):
                pass
            case (
                ["model" | "fallback_model" | "examiner" | "second_author"] | ["memory", "model"],
                str(spec),
            ) | (
                ["models", "context_windows" | "prices", spec, *_],
                _,
            ):
                provider_of(spec)
            case ["models", "base_urls", name], str(url):
                provider_named(name)
                if not is_http(url.strip()):
                    raise ModelError("Give an address that begins http:// or https://.", "invalid")
            case ["models", *_], dict(table):
                for name, each in table.items():
                    check_model_setting([*key, name], each)
    except ModelError as error:
        raise ConfigError(f"{'.'.join(key)}: {error.message}") from None
