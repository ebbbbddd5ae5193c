"""Trying the settings that are read only at a start, since a wrong one would otherwise stop it."""

import errno
import socket

from agentevolver.capability import Unavailable
from agentevolver.config import Config, ConfigError, Settings
from agentevolver.gateway import GatewaySettings, tls_context
from agentevolver.sandbox import Sandbox


def check_next_start(config: Config, sandbox: Sandbox, text: str) -> None:
    """Raise `ConfigError` if a start would fail on what `text` changes in `config.toml`. It may block."""
    old, new = (config.preview(GatewaySettings, each) for each in (config.text, text))
    if (old.tls_cert, old.tls_key) != (new.tls_cert, new.tls_key):
        _check_tls(new)
    if (old.host, old.port) != (new.host, new.port):
        _check_address(new)
    old_level, level = (config.preview(Settings, each).sandbox for each in (config.text, text))
    if level and level != old_level and level in sandbox.passed_over:
        raise ConfigError(f"The sandbox level {level!r} does not work here. {sandbox.passed_over[level]}")


def _check_tls(settings: GatewaySettings) -> None:
    together = "Where the key has a file of its own, change gateway.tls_cert and gateway.tls_key together."
    if settings.tls_cert is None and settings.tls_key is not None:
        raise ConfigError(f"That would leave a TLS key without its certificate. {together}")
    try:
        if any(
            path and not path.expanduser().is_absolute() for path in (settings.tls_cert, settings.tls_key)
        ):
            raise ConfigError("Give absolute paths, since the server may next start in another folder.")
        tls_context(settings)
    except Unavailable as error:
        raise ConfigError(f"{error.message} {together}") from None
    except (RuntimeError, ValueError) as error:  # No such user's home, or a NUL.
        raise ConfigError(f"That is not the path of a file: {error}") from None


def _check_address(settings: GatewaySettings) -> None:
    try:
        found = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)
        family, kind, *_, address = found[0]
        with socket.socket(family, kind) as trial:
            trial.bind(address)
    except (OSError, ValueError) as error:
        # Whoever has the port now, often this very server, may have left it by the next start.
        if getattr(error, "errno", None) != errno.EADDRINUSE:
            raise ConfigError(f"Cannot listen on {settings.host}:{settings.port}: {error}.") from None
