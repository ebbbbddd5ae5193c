"""Settings, secrets and their redaction."""

from .addresses import hide_passwords
from .editing import assign, restore, without_secrets
from .files import decode_text, detect_encoding, read_settings_file, write_private
from .layers import split_key
from .redactor import REDACTED, TOKEN_PREFIX, Redactor
from .secrets import Destination, Secrets
from .server import Config, find_home
from .types import ConfigError, Origin, Section, Setting, Settings
from .watching import watch

__all__ = [
    "REDACTED",
    "TOKEN_PREFIX",
    "Config",
    "ConfigError",
    "Destination",
    "Origin",
    "Redactor",
    "Secrets",
    "Section",
    "Setting",
    "Settings",
    "assign",
    "decode_text",
    "detect_encoding",
    "find_home",
    "hide_passwords",
    "read_settings_file",
    "restore",
    "split_key",
    "watch",
    "without_secrets",
    "write_private",
]
